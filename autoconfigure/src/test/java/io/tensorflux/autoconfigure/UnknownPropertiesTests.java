package io.tensorflux.autoconfigure;

import java.util.Map;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.mock.env.MockEnvironment;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class UnknownPropertiesTests {

	@Test
	void anApplicationDoesNotStartWithOne() {
		assertThatThrownBy(
				() -> new SpringApplicationBuilder(TensorfluxAutoConfiguration.class).web(WebApplicationType.NONE)
					.run("--tensorflux.repository.paht=models"))
			.hasMessageContainingAll("tensorflux.repository.paht", "nearest name is tensorflux.repository.path.");
	}

	@ParameterizedTest
	@CsvSource({ "models.risk.exposd,models.risk.exposed", "models.risk.drift.enable,models.risk.drift.enabled",
			"kafka.pipelines.risk.form,kafka.pipelines.risk.from", "session.timeout.ms,session.timeout",
			"web.max.body.size,web.max-body-size", "repository,repository.path",
			"models.my.model.location,models[my.model].location" })
	void aPropertyThatNothingReadsIsNamedWithTheNearest(String given, String nearest) {
		assertThatThrownBy(
				() -> UnknownProperties.refuse(new MockEnvironment().withProperty("tensorflux." + given, "1")))
			.hasMessageContainingAll("property tensorflux." + given, "is tensorflux." + nearest + ".");
	}

	@Test
	void anApplicationIsNotLeftOpenByTheReadyServersKeys() {
		assertThatThrownBy(() -> UnknownProperties
			.refuse(new MockEnvironment().withProperty("tensorflux.security.api-keys", "secret")))
			.hasMessageContaining("tensorflux.security.api-keys")
			.hasMessageNotContaining("secret");
	}

	@ParameterizedTest
	@ValueSource(strings = { "session.maxTensorSize", "session.max_tensor_size", "models[my.model].location",
			"models.payment_risk.labels.stable", "models.a.batching.padding[x.y]", "repository.tags[1]", "models.a",
			"web" })
	void everySpellingThatSpringBindsPassesAsDoesAnEmptyHeading(String name) {
		assertThatNoException()
			.isThrownBy(() -> UnknownProperties.refuse(new MockEnvironment().withProperty("tensorflux." + name, "")));
	}

	@ParameterizedTest
	@CsvSource({ "REPOSITORY_PAHT,REPOSITORY_PATH", "MODELS_PAYMENT_RISK_EXPOSD,MODELS_PAYMENT_RISK_EXPOSED" })
	void aMisspeltVariableIsNamed(String given, String nearest) {
		assertThatThrownBy(() -> UnknownProperties.refuse(withVariables(Map.of("TENSORFLUX_" + given, "1"))))
			.hasMessageContainingAll("variable TENSORFLUX_" + given, "is TENSORFLUX_" + nearest);
	}

	@ParameterizedTest
	@ValueSource(strings = { "SERVICE_HOST", "PORT", "WEB_PORT_80_TCP", "VERSION", "REPOSITORY_REMEMBERLIVE",
			"SESSION_MAX_TENSOR_SIZE", "REPOSITORY_TAGS_0", "MODELS_A_LABELS_B", "MODELS_A_B_SPLIT_1" })
	void ourVariablesAndThoseOfOtherProgramsPass(String name) {
		assertThatNoException()
			.isThrownBy(() -> UnknownProperties.refuse(withVariables(Map.of("TENSORFLUX_" + name, "1"))));
	}

	@Test
	void eachSettingOfAModelCanBeAVariable() {
		ConfigurableEnvironment environment = withVariables(Map.of("TENSORFLUX_MODELS_RISK_ROLLOUT_TOLERANCE", "0.5",
				"TENSORFLUX_MODELS_PAYMENT_RISK_COMPATIBILITY", "none",
				"TENSORFLUX_MODELS_PAYMENT_RISK_REQUEST_LOG_EXCLUDE_0", "card"));
		ModelVariables.rename(environment);
		Map<String, TensorfluxProperties.Model> models = TensorfluxProperties.of(environment).models();
		assertThat(models).containsOnlyKeys("risk", "payment_risk");
		assertThat(models.get("risk").rollout().tolerance()).isEqualTo(0.5);
		assertThat(models.get("payment_risk").compatibility()).isEqualTo(TensorfluxProperties.Compatibility.NONE);
		assertThat(models.get("payment_risk").requestLog().exclude()).containsExactly("card");
	}

	private static ConfigurableEnvironment withVariables(Map<String, Object> variables) {
		String name = StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME;
		ConfigurableEnvironment environment = new StandardEnvironment();
		environment.getPropertySources().replace(name, new SystemEnvironmentPropertySource(name, variables));
		return environment;
	}

}
