package io.tensorflux.server;

import java.util.Map;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatNoException;

class SecuritySettingsTests {

	@ParameterizedTest
	@CsvSource({ "server.sll.certificate, server.ssl.certificate",
			"tensorflx.security.api-keys[0], tensorflux.security.api-keys",
			"spring.secuirty.oauth2.resourceserver.jwt.issuer-uri, spring.security.oauth2" })
	void aTypoInAPrefixStopsStartUp(String name, String nearest) {
		assertThatException().isThrownBy(() -> RunningServer.start("--" + name + "=a").close())
			.withMessageContainingAll(name, "The nearest name is " + nearest);
	}

	@Test
	void onlyAVariableThatIsAlmostAGuardIsRefused() {
		assertThatException().isThrownBy(() -> check(Map.of("SERVER_SLL_KEY_STORE", "a")))
			.withMessageContaining("server.ssl.key-store");
		assertThatNoException().isThrownBy(() -> check(Map.of("SERVER_SSL_KEY_STORE", "a", "SERVER_SSL_KEY_STORE_TYPE",
				"a", "SERVER_SSO_ENABLED", "a", "SERVER_SSH_KEY", "a", "TENSORFLUX_SECURITY_APIKEYS_0", "a")));
	}

	private static void check(Map<String, Object> variables) {
		StandardEnvironment environment = new StandardEnvironment();
		environment.getPropertySources().addFirst(new SystemEnvironmentPropertySource("systemEnvironment", variables));
		ConfigurationPropertySources.attach(environment);
		SecuritySettings.refuseNearMisses(environment);
	}

}
