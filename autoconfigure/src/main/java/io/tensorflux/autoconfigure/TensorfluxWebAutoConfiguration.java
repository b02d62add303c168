package io.tensorflux.autoconfigure;

import io.micrometer.observation.ObservationRegistry;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

import io.tensorflux.ModelRepository;
import io.tensorflux.web.internal.ProtocolContext;
import io.tensorflux.web.internal.ServingProtocol;
import io.tensorflux.web.internal.WebFluxServingMapping;
import io.tensorflux.web.internal.WebMvcServingMapping;

/**
 * Serves the models on whichever web stack the application has, if
 * {@code tensorflux.web.enabled} is set.
 */
@AutoConfiguration(after = TensorfluxAutoConfiguration.class)
@ConditionalOnClass(ServingProtocol.class)
@ConditionalOnWebApplication
@ConditionalOnBean(ModelRepository.class)
@ConditionalOnBooleanProperty("tensorflux.web.enabled")
@Import(ProtocolConfiguration.class)
public final class TensorfluxWebAutoConfiguration {

	@Bean
	ServingProtocol tfServingProtocol(ProtocolContext context) {
		return new ServingProtocol(context);
	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(name = "org.springframework.web.reactive.HandlerMapping")
	@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
	static class OnWebFlux {

		@Bean
		WebFluxServingMapping tfServingMapping(ServingProtocol protocol,
				ObjectProvider<WebFluxConfigurer> configurers) {
			return new WebFluxServingMapping(protocol, configurers.orderedStream().toList());
		}

	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(name = "org.springframework.web.servlet.HandlerMapping")
	@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
	static class OnWebMvc {

		@Bean
		WebMvcServingMapping tfServingMapping(ServingProtocol protocol,
				ObjectProvider<ObservationRegistry> observations, ObjectProvider<WebMvcConfigurer> configurers) {
			return new WebMvcServingMapping(protocol,
					SingletonSupplier.of(() -> observations.getIfUnique(() -> ObservationRegistry.NOOP))::obtain,
					configurers.orderedStream().toList());
		}

	}

}
