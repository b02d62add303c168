package io.tensorflux.autoconfigure;

import java.util.Set;
import java.util.stream.Collectors;

import io.micrometer.observation.ObservationRegistry;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.Ordered;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

import io.tensorflux.ModelRepository;
import io.tensorflux.protocol.spi.Protocol;
import io.tensorflux.protocol.spi.ServedModels;
import io.tensorflux.web.spi.WebFluxRoutes;
import io.tensorflux.web.spi.WebMvcRoutes;

/**
 * Serves the models on whichever web stack the application has, if
 * {@code tensorflux.web.enabled} is set.
 */
@AutoConfiguration(after = TensorfluxAutoConfiguration.class)
@ConditionalOnClass(ServedModels.class)
@ConditionalOnWebApplication
@ConditionalOnBean(ModelRepository.class)
@ConditionalOnBooleanProperty("tensorflux.web.enabled")
@Import(ProtocolConfiguration.class)
public final class TensorfluxWebAutoConfiguration {

	/** The properties have their own enum, since they work without the web module. */
	private static Set<Protocol> protocols(TensorfluxProperties properties) {
		return properties.web()
			.protocols()
			.stream()
			.map(name -> Protocol.valueOf(name.name()))
			.collect(Collectors.toSet());
	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(
			name = { "org.springframework.web.reactive.HandlerMapping", "io.tensorflux.web.spi.WebFluxRoutes" })
	@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
	static class OnWebFlux {

		@Bean
		@ConditionalOnMissingBean
		WebFluxRoutes tfServingMapping(ServedModels models, TensorfluxProperties properties,
				ObjectProvider<WebFluxConfigurer> configurers) {
			return WebFluxRoutes.of(models, protocols(properties), configurers.orderedStream().toList());
		}

	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(
			name = { "org.springframework.web.servlet.HandlerMapping", "io.tensorflux.web.spi.WebMvcRoutes" })
	@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
	static class OnWebMvc {

		@Bean
		@ConditionalOnMissingBean(name = "tfErrorPageFilter")
		FilterRegistrationBean<Filter> tfErrorPageFilter() {
			FilterRegistrationBean<Filter> filter = new FilterRegistrationBean<>(WebMvcRoutes.errorPageFilter());
			filter.setDispatcherTypes(DispatcherType.ERROR, DispatcherType.INCLUDE);
			filter.setOrder(Ordered.HIGHEST_PRECEDENCE);
			return filter;
		}

		@Bean
		@ConditionalOnMissingBean
		WebMvcRoutes tfServingMapping(ServedModels models, TensorfluxProperties properties,
				ObjectProvider<ObservationRegistry> observations, ObjectProvider<WebMvcConfigurer> configurers) {
			return WebMvcRoutes.of(models, protocols(properties),
					SingletonSupplier.of(() -> observations.getIfUnique(() -> ObservationRegistry.NOOP))::obtain,
					configurers.orderedStream().toList());
		}

	}

}
