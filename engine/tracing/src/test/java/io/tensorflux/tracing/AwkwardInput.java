package io.tensorflux.tracing;

import java.util.Random;

import org.tensorflow.ndarray.Shape;

import io.tensorflux.DType;
import io.tensorflux.Tensor;

/** The kinds of input. The first is the sample that the trial starts from. */
public enum AwkwardInput {

	ORDINARY, NO_ROWS, OTHER_SIZES, SHORT, SHORTER, ZEROS, TINY, LARGE, HUGE, NAN, INFINITY;

	/**
	 * Integers are ids below that number, apart from one bad id in the last two kinds.
	 */
	public Tensor make(Random random, DType type, long[] declared, int ids) {
		long[] dims = declared.clone();
		for (int axis = 0; axis < dims.length; axis++) {
			dims[axis] = (dims[axis] >= 0) ? dims[axis] : ((axis == 0) ? rows(random) : length(random));
		}
		double[] values = random.doubles(Shape.of(dims).size(), -1, 1)
			.map(value -> (type == DType.INT32) ? Math.floor(Math.abs(value) * ids) : value * scale())
			.toArray();
		if (this == NAN || this == INFINITY) {
			double badId = (this == NAN) ? -1 : ids;
			double odd = (this == NAN) ? Double.NaN : Double.NEGATIVE_INFINITY;
			values[random.nextInt(values.length)] = (type == DType.INT32) ? badId : odd;
		}
		return Tensor.of(values).cast(type).reshape(dims);
	}

	private int rows(Random random) {
		return switch (this) {
			case NO_ROWS -> 0;
			case ORDINARY -> 4;
			default -> 1 + random.nextInt(5);
		};
	}

	private int length(Random random) {
		return switch (this) {
			case SHORT -> 2 + random.nextInt(3);
			case SHORTER -> random.nextInt(3);
			case OTHER_SIZES -> 3 + random.nextInt(20);
			default -> 16;
		};
	}

	private double scale() {
		return switch (this) {
			case ZEROS -> 0;
			case TINY -> 1e-30;
			case LARGE -> 100;
			case HUGE -> 3e38;
			default -> 1;
		};
	}

}
