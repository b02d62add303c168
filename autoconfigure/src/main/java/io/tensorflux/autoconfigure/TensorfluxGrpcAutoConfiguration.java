package io.tensorflux.autoconfigure;

import io.grpc.BindableService;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

import io.tensorflux.grpc.spi.ConfigReloader;
import io.tensorflux.grpc.spi.GrpcServices;
import io.tensorflux.protocol.spi.ServedModels;

/**
 * Serves the models over gRPC, if {@code tensorflux.grpc.enabled} is set. Spring gRPC
 * starts its server when it finds these services.
 */
@AutoConfiguration(after = TensorfluxAutoConfiguration.class,
		beforeName = { "org.springframework.boot.grpc.server.autoconfigure.GrpcServerAutoConfiguration",
				"org.springframework.boot.grpc.server.autoconfigure.GrpcServerServicesAutoConfiguration",
				"org.springframework.boot.grpc.server.autoconfigure.health.GrpcServerHealthAutoConfiguration" })
@ConditionalOnClass(GrpcServices.class)
@ConditionalOnBooleanProperty("tensorflux.grpc.enabled")
@Import(ProtocolConfiguration.class)
public final class TensorfluxGrpcAutoConfiguration {

	@Bean
	@ConditionalOnMissingBean
	GrpcServices tfGrpcServices(ServedModels models, TensorfluxProperties properties) {
		return GrpcServices.of(models, properties.grpc().loadEnabled());
	}

	@Bean
	@ConditionalOnMissingBean(name = "tfPredictionService")
	BindableService tfPredictionService(GrpcServices services) {
		return services.prediction();
	}

	@Bean
	@ConditionalOnMissingBean(name = "tfModelService")
	BindableService tfModelService(GrpcServices services, ObjectProvider<ConfigReloader> reloader) {
		return services.models(reloader.getIfAvailable());
	}

	@Bean
	@ConditionalOnMissingBean(name = "tfInferenceService")
	BindableService tfInferenceService(GrpcServices services) {
		return services.inference();
	}

}
