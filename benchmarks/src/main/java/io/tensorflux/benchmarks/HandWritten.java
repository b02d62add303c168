package io.tensorflux.benchmarks;

import java.util.Map;

import org.tensorflow.Result;
import org.tensorflow.SavedModelBundle;
import org.tensorflow.SessionFunction;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.buffer.DataBuffers;
import org.tensorflow.types.TFloat32;

/** {@code fashion_mlp} on TF Java, as a careful user would call it. */
final class HandWritten {

	private final SessionFunction function = SavedModelBundle.load("testdata/models/fashion_mlp/1", "serve")
		.function("serving_default");

	float[] scores(float[] pixels) {
		try (TFloat32 tensor = TFloat32.tensorOf(Shape.of(1, pixels.length), DataBuffers.of(pixels, true, false));
				Result result = this.function.call(Map.of("pixels", tensor))) {
			return Floats.read(result);
		}
	}

}
