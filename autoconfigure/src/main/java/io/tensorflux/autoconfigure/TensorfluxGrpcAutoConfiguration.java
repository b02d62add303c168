package io.tensorflux.autoconfigure;

import io.grpc.BindableService;
import io.grpc.Decompressor;
import io.grpc.DecompressorRegistry;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Import;
import org.springframework.core.type.AnnotatedTypeMetadata;

import io.tensorflux.autoconfigure.TensorfluxProperties.ProtocolName;
import io.tensorflux.grpc.spi.GrpcServices;
import io.tensorflux.grpc.spi.GrpcServices.ConfigReloader;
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
	@Conditional(OnTfServing.class)
	@ConditionalOnMissingBean(name = "tfPredictionService")
	BindableService tfPredictionService(ServedModels models) {
		return GrpcServices.prediction(models);
	}

	@Bean
	@Conditional(OnTfServing.class)
	@ConditionalOnMissingBean(name = "tfModelService")
	BindableService tfModelService(ServedModels models, TensorfluxProperties properties,
			ObjectProvider<ConfigReloader> reloader) {
		return GrpcServices.models(models, properties.grpc().loadEnabled(), reloader.getIfAvailable());
	}

	@Bean
	@Conditional(OnOpenInference.class)
	@ConditionalOnMissingBean(name = "tfInferenceService")
	BindableService tfInferenceService(ServedModels models, TensorfluxProperties properties) {
		return GrpcServices.inference(models, properties.grpc().loadEnabled());
	}

	@Bean
	@ConditionalOnMissingBean
	DecompressorRegistry tfGrpcDecompressors(ObjectProvider<Decompressor> own) {
		DecompressorRegistry registry = GrpcServices.decompressors();
		for (Decompressor decompressor : own) {
			registry = registry.with(decompressor, true);
		}
		return registry;
	}

	@Bean
	static DrainingGrpcServer.Installer tfGrpcDrainInstaller(ApplicationContext beans) {
		return new DrainingGrpcServer.Installer(beans);
	}

	private static boolean isServed(ProtocolName protocol, ConditionContext context) {
		return TensorfluxProperties.of(context.getEnvironment()).grpc().protocols().contains(protocol);
	}

	static final class OnTfServing implements Condition {

		@Override
		public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
			return isServed(ProtocolName.TF_SERVING, context);
		}

	}

	static final class OnOpenInference implements Condition {

		@Override
		public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
			return isServed(ProtocolName.OPEN_INFERENCE, context);
		}

	}

}
