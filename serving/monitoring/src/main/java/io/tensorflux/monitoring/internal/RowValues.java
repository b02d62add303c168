package io.tensorflux.monitoring.internal;

import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

import io.tensorflux.DType;
import io.tensorflux.Tensor;

/** The numbers of one row, as a range of a tensor's elements. */
record RowValues(IntToDoubleFunction values, int from, int length) {

	/** Cuts a tensor into rows of a width or, if that is negative, by its first axis. */
	static void forEach(Tensor tensor, int width, Consumer<RowValues> action) {
		int rows = (tensor.rank() > 0) ? tensor.dim(0) : 1;
		if (tensor.isRagged()) {
			for (int row = 0; width < 0 && row < rows; row++) {
				action.accept(of(tensor.row(row)));
			}
			return;
		}
		IntToDoubleFunction values = elements(tensor);
		int length = (width > 0) ? width : tensor.size() / Math.max(1, rows);
		for (int row = 0; row < ((width > 0) ? tensor.size() / width : rows); row++) {
			action.accept(new RowValues(values, row * length, length));
		}
	}

	/** Floats are read in place, since copying costs more than summarising. */
	private static IntToDoubleFunction elements(Tensor tensor) {
		if (tensor.type() == DType.FLOAT32) {
			FloatBuffer floats = tensor.toBuffer().asFloatBuffer();
			return floats::get;
		}
		return of(tensor).values;
	}

	static RowValues of(Tensor row) {
		double[] values = flat(row);
		return new RowValues(i -> values[i], 0, values.length);
	}

	static double[] flat(Tensor tensor) {
		if (tensor.isRagged()) {
			return IntStream.range(0, tensor.dim(0))
				.mapToObj(row -> flat(tensor.row(row)))
				.flatMapToDouble(Arrays::stream)
				.toArray();
		}
		if (tensor.type() == DType.BOOL) {
			boolean[] flags = tensor.toBooleanArray();
			return IntStream.range(0, flags.length).mapToDouble(i -> flags[i] ? 1 : 0).toArray();
		}
		return tensor.type().isFloating() ? tensor.toDoubleArray()
				: Arrays.stream(tensor.toLongArray()).asDoubleStream().toArray();
	}

	double get(int index) {
		return this.values.applyAsDouble(this.from + index);
	}

	/** Returns the place of the first highest element. */
	int top() {
		int top = 0;
		for (int i = 1; i < this.length; i++) {
			top = (get(i) > get(top)) ? i : top;
		}
		return top;
	}

	/**
	 * Adds the row's mean and standard deviation. A row that is empty or holds a NaN
	 * counts as missing.
	 */
	void summarise(ValueSink means, ValueSink spreads) {
		double sum = 0;
		double squares = 0;
		for (int i = 0; i < this.length; i++) {
			double value = get(i);
			sum += value;
			squares += value * value;
		}
		double mean = sum / this.length;
		means.add(mean);
		spreads.add(Math.sqrt(Math.max(0, squares / this.length - mean * mean)));
	}

}
