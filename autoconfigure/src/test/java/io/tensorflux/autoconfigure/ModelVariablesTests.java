package io.tensorflux.autoconfigure;

import java.util.Map;

import org.junit.jupiter.api.Test;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

import static org.assertj.core.api.Assertions.assertThat;

class ModelVariablesTests {

	@Test
	void aVariableMayNameAModelWithUnderscoresOrHyphens() {
		StandardEnvironment environment = new StandardEnvironment();
		String system = StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME;
		environment.getPropertySources()
			.replace(system,
					new SystemEnvironmentPropertySource(system, Map.of("TENSORFLUX_MODELS_PAYMENT_RISK_LOCATION",
							"/risk", "TENSORFLUX_MODELS_PAYMENT_RISK_LABELS_STABLE", "7",
							"TENSORFLUX_MODELS_PAYMENT_RISK_BATCHING_MAX_ROWS", "8",
							"TENSORFLUX_MODELS_MY_NET_LOCATION", "/new", "TENSORFLUX_MODELS_MY_NET_OPTIMIZE_ENABLED",
							"false", "TENSORFLUX_MODELS_PLAIN_LOCATION", "/plain")));
		environment.getPropertySources()
			.addLast(new MapPropertySource("file", Map.of("tensorflux.models.my-net.location", "/old")));
		ModelVariables.rename(environment);
		Map<String, TensorfluxProperties.Model> models = TensorfluxProperties.of(environment).models();
		assertThat(models).containsOnlyKeys("payment_risk", "my-net", "plain");
		assertThat(models.values()).extracting(TensorfluxProperties.Model::location)
			.containsExactlyInAnyOrder("/risk", "/new", "/plain");
		assertThat(models.get("payment_risk").labels()).isEqualTo(Map.of("stable", 7L));
		assertThat(models.get("payment_risk").batching().maxRows()).isEqualTo(8);
		assertThat(models.get("my-net").optimize().enabled()).isFalse();
		assertThat(environment.resolvePlaceholders("${TENSORFLUX_MODELS_PAYMENT_RISK_LOCATION}")).isEqualTo("/risk");
	}

}
