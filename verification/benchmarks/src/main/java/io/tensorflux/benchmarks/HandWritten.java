package io.tensorflux.benchmarks;

import org.tensorflow.SessionFunction;
import java.nio.file.Path;
import java.util.Map;

import org.tensorflow.Result;
import org.tensorflow.SavedModelBundle;

/** A model on TF Java, as a careful user would call it. */
final class HandWritten {

	private final SavedModelBundle bundle;

	private final SessionFunction function;

	private final String input;

	/** Loads {@code fashion_mlp}. */
	HandWritten() {
		this(Path.of("testdata/models/fashion_mlp/1"), "pixels");
	}

	HandWritten(Path folder, String input) {
		this.bundle = SavedModelBundle.load(folder.toString(), "serve");
		this.function = this.bundle.function("serving_default");
		this.input = input;
	}

	float[] scores(float[] row) {
		return call(Rows.of(row, 1, row.length));
	}

	float[] call(Rows rows) {
		try (org.tensorflow.Tensor tensor = rows.forTfJava();
				Result result = this.function.call(Map.of(this.input, tensor))) {
			return Floats.read(result);
		}
	}

	void close() {
		this.bundle.close();
	}

}
