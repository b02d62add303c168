package io.tensorflux.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** The models that verification/benchmarks/make_heavy_models.py makes. */
enum KerasModel {

	DENSE_32, DENSE_784, LSTM, MASKED_GRU, MOBILENET_V2, EFFICIENTNET_B0, RESNET50, ENCODER, JPEG;

	/**
	 * Returns those that the system property {@code models} names, or all, and makes them
	 * if need be.
	 */
	static List<KerasModel> selected() throws IOException, InterruptedException {
		String names = System.getProperty("models", "");
		List<KerasModel> models = names.isEmpty() ? List.of(values())
				: Stream.of(names.split(",", -1)).map(KerasModel::named).toList();
		if (!models.stream().allMatch(model -> Files.exists(model.onnxFile()))
				&& new ProcessBuilder(Scratch.python(), "-B", Scratch.MODULE.resolve("make_heavy_models.py").toString(),
						home().toString())
					.inheritIO()
					.start()
					.waitFor() != 0) {
			throw new IllegalStateException("Set PYTHON to an interpreter that has TensorFlow, ONNX and ONNX Runtime.");
		}
		return models;
	}

	static KerasModel named(String name) {
		return Stream.of(values())
			.filter(model -> model.toString().equals(name))
			.findFirst()
			.orElseThrow(() -> new IllegalArgumentException(
					"There is no model '" + name + "'. Choose from " + List.of(values()) + "."));
	}

	private static Path home() {
		return Path.of(System.getenv().getOrDefault("HEAVY_MODELS", Scratch.MODULE.resolve("target/heavy").toString()));
	}

	Path folder() {
		return home().resolve(toString());
	}

	Path onnxFile() {
		return folder().resolve("model.onnx");
	}

	Rows rows(int count) {
		return switch (this) {
			case DENSE_32 -> Rows.random(count, 32);
			case DENSE_784 -> Rows.random(count, 784);
			case LSTM -> Rows.random(count, 100, 16);
			case MASKED_GRU -> Rows.sentences(count, 64, 10_000);
			case MOBILENET_V2, EFFICIENTNET_B0, RESNET50 -> Rows.random(count, 224, 224, 3);
			case ENCODER -> Rows.random(count, 128, 256);
			case JPEG -> Rows.photos(count);
		};
	}

	int batch() {
		return switch (this) {
			case DENSE_32, DENSE_784 -> 256;
			case LSTM, MASKED_GRU -> 32;
			default -> 8;
		};
	}

	/** Returns how many times TF Java's speed one row should reach. */
	double targetForOneRow() {
		return switch (this) {
			case MOBILENET_V2 -> 2.7;
			case RESNET50 -> 1.4;
			case LSTM -> 12;
			default -> 1;
		};
	}

	@Override
	public String toString() {
		return name().toLowerCase(Locale.ROOT);
	}

}
