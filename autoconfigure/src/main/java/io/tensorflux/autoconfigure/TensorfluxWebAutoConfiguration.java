package io.tensorflux.autoconfigure;

import java.util.Optional;

import io.micrometer.observation.ObservationRegistry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.availability.ApplicationAvailability;
import org.springframework.boot.availability.ReadinessState;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.util.unit.DataSize;

import io.tensorflux.ModelRepository;
import io.tensorflux.internal.json.JsonLimits;
import io.tensorflux.web.internal.Catalog;
import io.tensorflux.web.internal.ServingProtocol;
import io.tensorflux.web.internal.WebFluxServingMapping;
import io.tensorflux.web.internal.WebMvcServingMapping;
import io.tensorflux.web.internal.WebOptions;

/**
 * Serves the models on whichever web stack the application has, if
 * {@code tensorflux.web.enabled} is set.
 */
@AutoConfiguration(after = TensorfluxAutoConfiguration.class)
@ConditionalOnClass(ServingProtocol.class)
@ConditionalOnWebApplication
@ConditionalOnBean(ModelRepository.class)
@ConditionalOnBooleanProperty("tensorflux.web.enabled")
public final class TensorfluxWebAutoConfiguration {

	@Bean
	ServingProtocol tfServingProtocol(ModelRepository repository, TensorfluxProperties properties,
			FunctionBeans functions, ObjectProvider<ApplicationAvailability> availability) {
		TensorfluxProperties.Web web = properties.web();
		Catalog catalog = new Catalog(repository,
				name -> Optional.ofNullable(properties.models().get(name))
					.map(TensorfluxProperties.Model::exposed)
					.orElse(true),
				functions::exposed);
		long memory = Optional.ofNullable(web.maxBytesInFlight())
			.map(DataSize::toBytes)
			.orElse(Runtime.getRuntime().maxMemory() / 5 * 2);
		return new ServingProtocol(catalog,
				new WebOptions(web.basePath(), web.loadEnabled(), web.maxBodySize().toBytes(), memory, web.maxStreams(),
						web.timeout(), new JsonLimits(web.maxNesting(), web.maxRank(), web.maxNumberLength())),
				() -> availability.stream()
					.allMatch(state -> state.getReadinessState() == ReadinessState.ACCEPTING_TRAFFIC));
	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(name = "org.springframework.web.reactive.HandlerMapping")
	@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
	static class OnWebFlux {

		@Bean
		WebFluxServingMapping tfServingMapping(ServingProtocol protocol) {
			return new WebFluxServingMapping(protocol);
		}

	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(name = "org.springframework.web.servlet.HandlerMapping")
	@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
	static class OnWebMvc {

		@Bean
		WebMvcServingMapping tfServingMapping(ServingProtocol protocol,
				ObjectProvider<ObservationRegistry> observations) {
			return new WebMvcServingMapping(protocol,
					SingletonSupplier.of(() -> observations.getIfUnique(() -> ObservationRegistry.NOOP))::obtain);
		}

	}

}
