package io.tensorflux.autoconfigure;

import java.util.regex.Pattern;

import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.context.event.ApplicationEnvironmentPreparedEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.core.Ordered;
import org.springframework.util.ClassUtils;

import io.tensorflux.ConfigurationException;

/**
 * Stops an application whose Spring Boot is too old, before it fails on some class that
 * it lacks.
 */
final class BootVersionCheck implements ApplicationListener<ApplicationEnvironmentPreparedEvent>, Ordered {

	private static final Pattern TOO_OLD = Pattern.compile("([12]|3\\.[0-4])\\..*");

	@Override
	public int getOrder() {
		// Logging is set up by then, so that the failure is reported as others are.
		return Ordered.LOWEST_PRECEDENCE - 1;
	}

	@Override
	public void onApplicationEvent(ApplicationEnvironmentPreparedEvent event) {
		check(String.valueOf(SpringBootVersion.getVersion()), ClassUtils.isPresent(
				"org.springframework.boot.kafka.autoconfigure.KafkaAutoConfiguration", getClass().getClassLoader()));
	}

	static void check(String version, boolean hasKafkaOfBoot4) {
		if (TOO_OLD.matcher(version).matches()) {
			throw new ConfigurationException(
					"Tensorflux needs Spring Boot 3.5 or 4, and this application has " + version + ".",
					"Upgrade Spring Boot, or run the model in tensorflux-server.jar and call it over HTTP.");
		}
		if (version.startsWith("3.") && hasKafkaOfBoot4) {
			throw new ConfigurationException(
					"This application has Spring Boot " + version
							+ ", but tensorflux-kafka has brought the Kafka starter of Spring Boot 4.",
					"Exclude spring-boot-starter-kafka from it, and add org.springframework.kafka:spring-kafka.");
		}
	}

}
