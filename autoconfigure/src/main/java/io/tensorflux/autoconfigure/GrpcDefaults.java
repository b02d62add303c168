package io.tensorflux.autoconfigure;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

import org.springframework.boot.context.event.ApplicationEnvironmentPreparedEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.util.ClassUtils;

import io.tensorflux.ConfigurationException;

/**
 * Gives Spring gRPC the address and the size limit that REST has, unless the application
 * sets its own.
 */
final class GrpcDefaults implements ApplicationListener<ApplicationEnvironmentPreparedEvent> {

	@Override
	public void onApplicationEvent(ApplicationEnvironmentPreparedEvent event) {
		ConfigurableEnvironment environment = event.getEnvironment();
		if (!environment.getProperty("tensorflux.grpc.enabled", Boolean.class, false)) {
			return;
		}
		if (!ClassUtils.isPresent("io.tensorflux.grpc.spi.GrpcServices", getClass().getClassLoader())) {
			throw new ConfigurationException("tensorflux.grpc.enabled is set, but the gRPC module is missing.",
					"Add io.tensorflux:tensorflux-grpc, which needs Spring Boot 4.1 or later.");
		}
		Map<String, Object> defaults = new HashMap<>(
				Map.of("spring.grpc.server.inbound.message.max-size", "${tensorflux.web.max-body-size:64MB}"));
		Optional.ofNullable(environment.getProperty("server.address"))
			.ifPresent(address -> defaults.put("spring.grpc.server.address", address));
		environment.getPropertySources().addLast(new MapPropertySource("Tensorflux's defaults for gRPC", defaults));
	}

}
