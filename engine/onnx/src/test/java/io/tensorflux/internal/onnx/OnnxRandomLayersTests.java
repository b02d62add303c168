package io.tensorflux.internal.onnx;

import io.tensorflux.Backend;
import io.tensorflux.tracing.RandomLayersTest;

class OnnxRandomLayersTests extends RandomLayersTest {

	OnnxRandomLayersTests() {
		super(Backend.ONNX);
	}

}
