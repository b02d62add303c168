package io.tensorflux.autoconfigure;

import java.util.List;

import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class EnvironmentListenerTests {

	@Test
	void onlyVersionsFromThreeFiveStart() {
		for (String old : List.of("2.7.18", "3.0.0", "3.4.13")) {
			assertThatThrownBy(() -> EnvironmentListener.checkBootVersion(old, name -> true))
				.hasMessageContainingAll("3.5 or 4", old);
		}
		for (String supported : List.of("3.5.0", "4.0.1", "4.2.0-SNAPSHOT", "10.0.0")) {
			assertThatCode(() -> EnvironmentListener.checkBootVersion(supported, name -> name.contains("jackson")))
				.doesNotThrowAnyException();
		}
		assertThatThrownBy(() -> EnvironmentListener.checkBootVersion("3.5.0", name -> true))
			.hasMessageContaining("Exclude spring-boot-starter-kafka");
		assertThatThrownBy(() -> EnvironmentListener.checkBootVersion("3.5.0", name -> false))
			.hasMessageContainingAll("jackson-annotations 2.21", "3.5.13");
	}

}
