package io.tensorflux.autoconfigure;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;

import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.protobuf.services.HealthStatusManager;
import org.jspecify.annotations.Nullable;

import org.springframework.boot.availability.AvailabilityChangeEvent;
import org.springframework.context.ApplicationListener;

import io.tensorflux.protocol.spi.ServedModels;
import io.tensorflux.spi.ContextThreads;

/**
 * Has gRPC's health service say what the readiness probe says. Spring Boot would report
 * the sum of all health indicators, so a halted pipeline would take the models out of a
 * load balancer.
 */
final class GrpcReadiness implements ApplicationListener<AvailabilityChangeEvent<?>>, AutoCloseable {

	/** The ready server becomes ready with its first model, which sends no such event. */
	private static final Duration BETWEEN_CHECKS = Duration.ofSeconds(1);

	private final HealthStatusManager health;

	private final ServedModels models;

	private final List<String> services;

	private final Future<?> checks;

	private @Nullable ServingStatus reported;

	/** The empty name among the services stands for the whole server. */
	GrpcReadiness(HealthStatusManager health, ServedModels models, List<String> services, ContextThreads threads) {
		this.health = health;
		this.models = models;
		this.services = services;
		update();
		this.checks = threads.repeat(BETWEEN_CHECKS, BETWEEN_CHECKS, this::update);
	}

	@Override
	public void close() {
		this.checks.cancel(false);
	}

	@Override
	public void onApplicationEvent(AvailabilityChangeEvent<?> event) {
		update();
	}

	private synchronized void update() {
		ServingStatus status = this.models.isReady() ? ServingStatus.SERVING : ServingStatus.NOT_SERVING;
		if (status != this.reported) {
			this.reported = status;
			this.services.forEach(service -> this.health.setStatus(service, status));
		}
	}

}
