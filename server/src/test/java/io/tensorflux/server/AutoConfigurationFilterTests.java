package io.tensorflux.server;

import java.util.Map;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import org.springframework.boot.kafka.autoconfigure.KafkaAutoConfiguration;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

import static org.assertj.core.api.Assertions.assertThat;

class AutoConfigurationFilterTests {

	@ParameterizedTest
	@CsvSource({ "TENSORFLUX_KAFKA_PIPELINES_RISK_MODEL, true", "tensorflux.kafka.pipelines[a.b].model, true",
			"SPRING_KAFKA_BOOTSTRAPSERVERS, true", "TENSORFLUX_REPOSITORY_PATH, false" })
	void kafkaIsConfiguredOnlyIfASettingNamesIt(String setting, boolean isKept) {
		StandardEnvironment environment = new StandardEnvironment();
		environment.getPropertySources()
			.addFirst(setting.contains(".") ? new MapPropertySource("test", Map.of(setting, "x"))
					: new SystemEnvironmentPropertySource("test-systemEnvironment", Map.of(setting, "x")));
		AutoConfigurationFilter filter = new AutoConfigurationFilter();
		filter.setEnvironment(environment);
		assertThat(filter.match(new String[] { KafkaAutoConfiguration.class.getName() }, null)).containsExactly(isKept);
	}

}
