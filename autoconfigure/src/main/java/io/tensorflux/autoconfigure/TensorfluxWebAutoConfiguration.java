package io.tensorflux.autoconfigure;

import java.util.Optional;

import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

import io.tensorflux.ModelRepository;
import io.tensorflux.web.ServingProtocol;
import io.tensorflux.web.WebFluxServingMapping;
import io.tensorflux.web.WebMvcServingMapping;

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
	ServingProtocol tfServingProtocol(ModelRepository repository, TensorfluxProperties properties) {
		return new ServingProtocol(repository,
				name -> Optional.ofNullable(properties.models().get(name))
					.map(TensorfluxProperties.Model::exposed)
					.orElse(true));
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
		WebMvcServingMapping tfServingMapping(ServingProtocol protocol) {
			return new WebMvcServingMapping(protocol);
		}

	}

}
