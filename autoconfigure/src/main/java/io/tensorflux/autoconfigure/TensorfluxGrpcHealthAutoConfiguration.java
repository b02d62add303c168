package io.tensorflux.autoconfigure;

import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

import io.grpc.BindableService;
import io.grpc.protobuf.services.HealthStatusManager;

import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.availability.ApplicationAvailabilityAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.grpc.server.autoconfigure.health.GrpcServerHealthProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.grpc.server.GlobalServerInterceptor;

import io.tensorflux.TfContext;
import io.tensorflux.grpc.spi.GrpcServices;
import io.tensorflux.protocol.spi.ServedModels;
import io.tensorflux.spi.ManagedContext;

/** Reports the server and the models' services in gRPC's health service. */
@AutoConfiguration(after = { TensorfluxGrpcAutoConfiguration.class, ApplicationAvailabilityAutoConfiguration.class },
		afterName = "org.springframework.boot.grpc.server.autoconfigure.health.GrpcServerHealthAutoConfiguration")
@ConditionalOnClass({ GrpcServices.class, HealthStatusManager.class })
@ConditionalOnBooleanProperty("tensorflux.grpc.enabled")
@ConditionalOnBean({ HealthStatusManager.class, GrpcServerHealthProperties.class })
final class TensorfluxGrpcHealthAutoConfiguration {

	@Bean
	@GlobalServerInterceptor
	HealthWatches tfGrpcHealthWatches() {
		return new HealthWatches();
	}

	/** A name for which the application has chosen health indicators is left to those. */
	@Bean
	GrpcReadiness tfGrpcReadiness(HealthStatusManager health, GrpcServerHealthProperties chosen, ServedModels models,
			TfContext context, Map<String, BindableService> services) {
		Stream<String> ours = Stream.of("tfPredictionService", "tfModelService", "tfInferenceService")
			.map(services::get)
			.filter(Objects::nonNull)
			.map(service -> service.bindService().getServiceDescriptor().getName())
			.filter(name -> !chosen.getService().containsKey(name));
		return new GrpcReadiness(health, models,
				Stream.concat(ours, chosen.isIncludeOverallHealth() ? Stream.empty() : Stream.of("")).toList(),
				ManagedContext.of(context).threads());
	}

}
