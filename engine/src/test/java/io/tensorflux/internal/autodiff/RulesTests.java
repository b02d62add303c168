package io.tensorflux.internal.autodiff;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

class RulesTests {

	@Test
	void theManualListsEveryOpWithAGradient() throws IOException {
		assertThat(Files.readString(Path.of("../docs/training.md")).split("\\W+")).containsAll(Rules.types());
	}

}
