package io.tensorflux.test;

import org.junit.jupiter.api.Test;

import io.tensorflux.DType;
import io.tensorflux.Tensor;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

class TensorAssertTests {

	private final Tensor tensor = Tensor.of(new float[][] { { 1, Float.NaN }, { 3, 4 } });

	@Test
	void passesWhatFits() {
		TensorAssert.assertThat(this.tensor)
			.hasType(DType.FLOAT32)
			.hasShape(-1, 2)
			.isCloseTo(Tensor.of(new float[] { 1.05f, Float.NaN, 3, 4 }, 2, 2), 0.1);
	}

	@Test
	void showsWhereTensorsDiffer() {
		assertThatThrownBy(() -> TensorAssert.assertThat(this.tensor)
			.isCloseTo(Tensor.of(new float[] { 1, 2, 3.5f, 4 }, 2, 2), 0.1))
			.hasMessageContainingAll("2 of 4 elements", "at [0, 1]: NaN, expected 2.0", "at [1, 0]: 3.0, expected 3.5");
		assertThatThrownBy(() -> TensorAssert.assertThat(this.tensor).hasShape(4)).hasMessageContainingAll("[4]",
				"float32[2, 2]");
		assertThatThrownBy(() -> TensorAssert.assertThat(this.tensor).hasType(DType.INT32))
			.hasMessageContaining("int32");
	}

}
