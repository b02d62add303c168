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
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

import io.tensorflux.ModelRepository;
import io.tensorflux.TfContext;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ModelCatalog;
import io.tensorflux.serving.spi.json.JsonLimits;
import io.tensorflux.web.spi.ServingProtocol;
import io.tensorflux.web.spi.WebFluxServingMapping;
import io.tensorflux.web.spi.WebMvcServingMapping;
import io.tensorflux.web.spi.WebOptions;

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
	ServingProtocol tfServingProtocol(TfContext context, ModelRepository repository, TensorfluxProperties properties,
			FunctionBeans functions, ObjectProvider<ApplicationAvailability> availability) {
		TensorfluxProperties.Web web = properties.web();
		ModelCatalog catalog = new ModelCatalog(repository,
				name -> Optional.ofNullable(properties.models().get(name))
					.map(TensorfluxProperties.Model::exposed)
					.orElse(true),
				functions::exposed);
		long memory = Optional.ofNullable(web.maxBytesInFlight())
			.map(DataSize::toBytes)
			.orElse(Runtime.getRuntime().maxMemory() / 5 * 2);
		return new ServingProtocol(catalog, Invoker.of(context),
				new WebOptions(web.basePath(), web.loadEnabled(), web.maxBodySize().toBytes(),
						web.maxResponseSize().toBytes(), memory, web.maxStreams(), web.timeout(),
						new JsonLimits(web.maxNesting(), web.maxRank(), web.maxNumberLength(), web.lenient())),
				() -> availability.stream()
					.allMatch(state -> state.getReadinessState() == ReadinessState.ACCEPTING_TRAFFIC));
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
