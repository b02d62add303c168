package io.tensorflux.benchmarks;

import java.util.Random;

import org.tensorflow.Result;
import org.tensorflow.ndarray.buffer.DataBuffers;
import org.tensorflow.types.TFloat32;

/** Inputs and outputs that the benchmarks share. */
final class Floats {

	private Floats() {
	}

	static float[] random(int length) {
		Random random = new Random(length);
		float[] row = new float[length];
		for (int i = 0; i < length; i++) {
			row[i] = random.nextFloat();
		}
		return row;
	}

	/** Copies TF Java's result in bulk, its quickest way. */
	static float[] read(Result result) {
		TFloat32 output = (TFloat32) result.get(0);
		float[] values = new float[(int) output.size()];
		output.copyTo(DataBuffers.of(values, false, false));
		return values;
	}

}
