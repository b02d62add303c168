package io.tensorflux.protocol.internal;

import io.tensorflux.ModelVersion;
import io.tensorflux.spi.LoadedVersion;

/** Triton's names for the formats of models, and for what runs them. */
enum TritonPlatform {

	SAVED_MODEL("tensorflow_savedmodel", "tensorflow"), ONNX("onnxruntime_onnx", "onnxruntime");

	final String label;

	final String backend;

	TritonPlatform(String label, String backend) {
		this.label = label;
		this.backend = backend;
	}

	static TritonPlatform of(ModelVersion version) {
		return (version instanceof LoadedVersion loaded && loaded.isOnnx()) ? ONNX : SAVED_MODEL;
	}

	boolean isCalled(String name) {
		return name.equals(this.label) || name.equals(this.backend);
	}

}
