package io.tensorflux.tracing;

import org.junit.jupiter.api.Tag;

import io.tensorflux.Backend;

@Tag("kernels")
class RandomLayersTests extends RandomLayersTest {

	RandomLayersTests() {
		super(Backend.TENSORFLOW);
	}

}
