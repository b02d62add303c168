package io.tensorflux;

import java.util.Map;

import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

class TensorsTests {

	private static final Tensor ONE = Tensor.scalar(1);

	@Test
	void aMapWithoutAnOrderIsSortedAndAGroupKeepsItsOwn() {
		assertThat(Tensors.of(Map.of("d", ONE, "b", ONE, "c", ONE, "a", ONE)).names()).containsExactly("a", "b", "c",
				"d");
		assertThat(Tensors.of(Tensors.of("z", ONE, "a", ONE).toMap()).names()).containsExactly("z", "a");
	}

	@Test
	void aPositionPastTheEndNamesWhatThereIs() {
		assertThatExceptionOfType(InvalidInputException.class).isThrownBy(() -> Tensors.of("x", ONE).get(1))
			.withMessageContaining("[x]");
	}

}
