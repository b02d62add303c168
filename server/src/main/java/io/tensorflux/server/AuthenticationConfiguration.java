package io.tensorflux.server;

import java.util.List;
import java.util.stream.Stream;

import io.grpc.ServerInterceptor;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.actuate.endpoint.SanitizingFunction;
import org.springframework.boot.security.oauth2.server.resource.autoconfigure.OAuth2ResourceServerAutoConfiguration;
import org.springframework.boot.security.oauth2.server.resource.autoconfigure.OAuth2ResourceServerProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.annotation.Order;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.grpc.server.GlobalServerInterceptor;
import org.springframework.security.oauth2.jwt.JwtDecoder;
import org.springframework.security.oauth2.server.resource.authentication.JwtAuthenticationProvider;
import org.springframework.util.StringUtils;

import io.tensorflux.ConfigurationException;

/**
 * Makes callers authenticate once any property about that is set. So a setting that is
 * misspelt or empty stops start-up, and never leaves the server open.
 */
@Configuration(proxyBeanMethods = false)
@Conditional(AuthenticationConfiguration.OnAnySetting.class)
@EnableConfigurationProperties(SecurityProperties.class)
@Import(OAuth2ResourceServerAutoConfiguration.class)
final class AuthenticationConfiguration {

	private static final String SPRING = "spring.security";

	private static final String JWT = SPRING + ".oauth2.resourceserver.jwt";

	private static final String KEYS = SecurityProperties.PREFIX + ".api-keys";

	/** It runs before any bean is made, so that no model is loaded in vain. */
	@Bean
	static BeanFactoryPostProcessor authenticationSettingsCheck(Environment environment) {
		return beans -> {
			String keysFix = "Set " + KEYS + " to keys of visible ASCII characters with commas between them, "
					+ "or remove it to let everyone in.";
			SecuritySettings.bind(environment, SecurityProperties.PREFIX, SecurityProperties.class, keysFix)
				.ifPresent(settings -> checkKeys(settings.apiKeys(), keysFix));
			checkJwt(environment);
		};
	}

	private static void checkKeys(List<String> keys, String fix) {
		if (keys.isEmpty()) {
			throw new ConfigurationException(KEYS + " is set, but holds no key.", fix);
		}
		for (int i = 0; i < keys.size(); i++) {
			if (keys.get(i).contains("${")) {
				throw new ConfigurationException(
						"Key " + (i + 1) + " of " + KEYS + " has a placeholder that nothing fills.",
						"Set the variable or property that it names.");
			}
			if (!keys.get(i).matches("\\p{Graph}+")) {
				throw new ConfigurationException(
						"Key " + (i + 1) + " of " + KEYS + " is empty, or has a character that no header can carry.",
						fix);
			}
		}
	}

	private static void checkJwt(Environment environment) {
		String fix = "Of Spring Security's properties, the server takes those under " + JWT
				+ ", with an issuer-uri, a jwk-set-uri or a public-key-location.";
		var others = SecuritySettings.namesUnder(environment, SPRING);
		others.keySet().removeAll(SecuritySettings.namesUnder(environment, JWT).keySet());
		if (!others.isEmpty()) {
			throw new ConfigurationException("The server cannot honour " + others.values().iterator().next() + ".",
					fix);
		}
		if (SecuritySettings.bind(environment, JWT, OAuth2ResourceServerProperties.Jwt.class, fix).isEmpty()) {
			return;
		}
		List<String> sources = Stream.of("issuer-uri", "jwk-set-uri", "public-key-location")
			.filter(name -> StringUtils.hasText(environment.getProperty(JWT + "." + name)))
			.toList();
		if (sources.isEmpty()) {
			throw new ConfigurationException(JWT + " is set, but does not say who signs the tokens.", fix);
		}
		// Spring Security would find this out only with the first token.
		for (String name : sources) {
			if (name.endsWith("-uri") && !environment.getProperty(JWT + "." + name, "").matches("(?i)https?://\\S+")) {
				throw new ConfigurationException(JWT + "." + name + " is no URL.", "Start it with https://.");
			}
		}
		if (sources.size() > 1 && sources.contains("public-key-location")) {
			throw new ConfigurationException(
					JWT + ".public-key-location would be passed over, since " + sources.get(0) + " is set too.",
					"Remove one of them.");
		}
	}

	@Bean
	BearerAuthenticator bearerAuthenticator(SecurityProperties properties, ObjectProvider<JwtDecoder> decoder) {
		JwtDecoder tokens = decoder.getIfAvailable();
		return new BearerAuthenticator(new ApiKeys(properties.apiKeys()),
				(tokens != null) ? new JwtAuthenticationProvider(tokens) : null);
	}

	/**
	 * It comes right after the interceptor that counts calls, so refusals are counted.
	 */
	@Bean
	@Order(1)
	@GlobalServerInterceptor
	ServerInterceptor grpcAccess(BearerAuthenticator authenticator) {
		return new GrpcAccess(authenticator);
	}

	/** An operator may have the actuator show values, the command line among them. */
	@Bean
	SanitizingFunction apiKeySanitizer(SecurityProperties properties) {
		return data -> properties.apiKeys().stream().anyMatch(String.valueOf(data.getValue())::contains)
				? data.withSanitizedValue() : data;
	}

	static final class OnAnySetting implements Condition {

		@Override
		public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
			return SecuritySettings.anyUnder(context.getEnvironment(), SecurityProperties.PREFIX)
					|| SecuritySettings.anyUnder(context.getEnvironment(), SPRING);
		}

	}

}
