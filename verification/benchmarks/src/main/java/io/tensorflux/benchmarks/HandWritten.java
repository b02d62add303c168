package io.tensorflux.benchmarks;

import java.nio.file.Path;
import java.util.Map;

import org.tensorflow.Result;
import org.tensorflow.SavedModelBundle;
import org.tensorflow.SessionFunction;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.buffer.DataBuffers;
import org.tensorflow.types.TFloat32;

/** A model on TF Java, as a careful user would call it. */
final class HandWritten {

	private final SessionFunction function;

	private final String input;

	/** Loads {@code fashion_mlp}. */
	HandWritten() {
		this(Path.of("testdata/models/fashion_mlp/1"), "pixels");
	}

	HandWritten(Path folder, String input) {
		this.function = SavedModelBundle.load(folder.toString(), "serve").function("serving_default");
		this.input = input;
	}

	float[] scores(float[] row) {
		return call(row, 1, row.length);
	}

	float[] call(float[] values, long... shape) {
		try (TFloat32 tensor = TFloat32.tensorOf(Shape.of(shape), DataBuffers.of(values, true, false));
				Result result = this.function.call(Map.of(this.input, tensor))) {
			return Floats.read(result);
		}
	}

}
