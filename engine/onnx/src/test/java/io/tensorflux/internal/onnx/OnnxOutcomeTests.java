package io.tensorflux.internal.onnx;

import io.tensorflux.Backend;
import io.tensorflux.internal.model.OutcomeTest;

class OnnxOutcomeTests extends OutcomeTest {

	OnnxOutcomeTests() {
		super(Backend.ONNX);
	}

}
