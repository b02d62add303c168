package io.tensorflux.autoconfigure;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;

import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.context.event.ApplicationEnvironmentPreparedEvent;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggerConfiguration;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.context.ApplicationListener;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.util.ClassUtils;

import io.tensorflux.ConfigurationException;

/**
 * Checks the class path and completes the environment, before any bean is made. It is a
 * listener because Spring Boot 3 and 4 have no post-processor in common. Having no order,
 * it runs after logging is set up and the application's own files are read.
 */
final class EnvironmentListener implements ApplicationListener<ApplicationEnvironmentPreparedEvent> {

	private static final Pattern TOO_OLD = Pattern.compile("([12]|3\\.[0-4])\\..*");

	@Override
	public void onApplicationEvent(ApplicationEnvironmentPreparedEvent event) {
		checkBootVersion(String.valueOf(SpringBootVersion.getVersion()), EnvironmentListener::isPresent);
		if (event.getEnvironment().getProperty("tensorflux.grpc.enabled", Boolean.class, false)) {
			addGrpcDefaults(event.getEnvironment());
		}
		if (event.getEnvironment().getProperty("tensorflux.web.enabled", Boolean.class, false)) {
			silenceQuotingLoggers();
		}
		UnknownProperties.refuse(event.getEnvironment());
		ModelVariables.rename(event.getEnvironment());
	}

	/** Stops the application with a clear message, before it fails on a missing class. */
	static void checkBootVersion(String version, Predicate<String> hasClass) {
		if (TOO_OLD.matcher(version).matches()) {
			throw new ConfigurationException(
					"Tensorflux needs Spring Boot 3.5 or 4, and this application has " + version + ".",
					"Upgrade Spring Boot, or run the model in tensorflux-server.jar and call it over HTTP.");
		}
		if (version.startsWith("3.") && !hasClass.test("com.fasterxml.jackson.annotation.JsonSerializeAs")) {
			throw new ConfigurationException(
					"Tensorflux needs jackson-annotations 2.21, and Spring Boot " + version
							+ " has chosen an older one.",
					"Upgrade Spring Boot to 3.5.13 or later, or set that artifact's version to 2.21.");
		}
		if (version.startsWith("3.")
				&& hasClass.test("org.springframework.boot.kafka.autoconfigure.KafkaAutoConfiguration")) {
			throw new ConfigurationException(
					"This application has Spring Boot " + version
							+ ", but tensorflux-kafka has brought the Kafka starter of Spring Boot 4.",
					"Exclude spring-boot-starter-kafka from it, and add org.springframework.kafka:spring-kafka.");
		}
	}

	/**
	 * Unless it has its own, Spring gRPC gets the address and size limit of REST, and
	 * leaves the server's health to {@link GrpcReadiness}.
	 */
	private static void addGrpcDefaults(ConfigurableEnvironment environment) {
		if (!isPresent("io.tensorflux.grpc.spi.GrpcServices")) {
			throw new ConfigurationException("tensorflux.grpc.enabled is set, but the gRPC module is missing.",
					"Add io.tensorflux:tensorflux-grpc, which needs Spring Boot 4.1 or later.");
		}
		Map<String, Object> defaults = new HashMap<>(Map.of("spring.grpc.server.inbound.message.max-size",
				"${tensorflux.web.max-body-size:64MB}", "spring.grpc.server.health.include-overall-health", false));
		Optional.ofNullable(environment.getProperty("server.address"))
			.ifPresent(address -> defaults.put("spring.grpc.server.address", address));
		environment.getPropertySources().addLast(new MapPropertySource("Tensorflux's defaults for gRPC", defaults));
	}

	/**
	 * These quote what is not valid HTTP, such as the part of a body past a wrong
	 * Content-Length. An application that names one, or is being debugged, keeps it.
	 */
	private static void silenceQuotingLoggers() {
		LoggingSystem logging = LoggingSystem.get(EnvironmentListener.class.getClassLoader());
		for (String name : List.of("reactor.netty.http.server.HttpServerOperations",
				"org.apache.coyote.http11.Http11Processor")) {
			if (!LogFactory.getLog(name).isDebugEnabled() && !hasOwnLevel(logging.getLoggerConfiguration(name))) {
				logging.setLogLevel(name, LogLevel.ERROR);
			}
		}
	}

	private static boolean hasOwnLevel(@Nullable LoggerConfiguration logger) {
		return logger != null && logger.getConfiguredLevel() != null;
	}

	private static boolean isPresent(String className) {
		return ClassUtils.isPresent(className, EnvironmentListener.class.getClassLoader());
	}

}
