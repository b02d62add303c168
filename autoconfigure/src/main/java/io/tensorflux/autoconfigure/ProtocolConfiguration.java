package io.tensorflux.autoconfigure;

import java.util.List;
import java.util.Map;
import java.util.Optional;

import org.jspecify.annotations.Nullable;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.availability.ApplicationAvailability;
import org.springframework.boot.availability.ReadinessState;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.security.authorization.AuthorizationManager;
import org.springframework.security.authorization.ReactiveAuthorizationManager;

import io.tensorflux.ConfigurationException;
import io.tensorflux.ModelRepository;
import io.tensorflux.TfContext;
import io.tensorflux.codecs.spi.JsonLimits;
import io.tensorflux.protocol.spi.AccessRule;
import io.tensorflux.protocol.spi.ProtocolOptions;
import io.tensorflux.protocol.spi.ServedModels;
import io.tensorflux.serving.ModelAuthorizationContext;
import io.tensorflux.serving.spi.ModelCatalog;

/** Configures the models and limits that REST and gRPC share. Both import it. */
@Configuration(proxyBeanMethods = false)
class ProtocolConfiguration {

	@Bean
	@ConditionalOnMissingBean
	ServedModels tfServedModels(TfContext context, ModelRepository repository, TensorfluxProperties properties,
			FunctionBeans functions, ObjectProvider<ApplicationAvailability> availability,
			ObjectProvider<AccessRule> rule) {
		TensorfluxProperties.Web web = properties.web();
		Map<String, TensorfluxProperties.Model> models = properties.models();
		ModelCatalog catalog = ModelCatalog.of(repository,
				name -> !models.containsKey(name) || models.get(name).exposed(),
				() -> functions.matching(FunctionBeans.Found::exposed));
		long memory = (web.maxBytesInFlight() != null) ? web.maxBytesInFlight().toBytes()
				: Runtime.getRuntime().maxMemory() / 5 * 2;
		ServedModels served = ServedModels.of(context, catalog,
				new ProtocolOptions(web.basePath(), web.loadEnabled(), web.maxBodySize().toBytes(),
						web.maxResponseSize().toBytes(), memory, web.maxStreams(), web.timeout(),
						new JsonLimits(web.maxNesting(), web.maxRank(), web.maxNumberLength())),
				() -> availability.stream()
					.allMatch(state -> state.getReadinessState() == ReadinessState.ACCEPTING_TRAFFIC));
		return Optional.ofNullable(rule.getIfAvailable()).map(served::guardedBy).orElse(served);
	}

	@Bean
	DrainLifecycle tfDrainLifecycle(ServedModels models, Environment environment) {
		return new DrainLifecycle(models, ShutdownPeriod.of(environment));
	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(AuthorizationManager.class)
	static class OnSpringSecurity {

		/** It is null without a manager, so that requests pay nothing for it. */
		@Bean
		@ConditionalOnMissingBean
		@Nullable AccessRule tfAccessRule(ObjectProvider<AuthorizationManager<ModelAuthorizationContext>> managers,
				ObjectProvider<ReactiveAuthorizationManager<ModelAuthorizationContext>> reactive) {
			if (reactive.stream().findAny().isPresent()) {
				throw new ConfigurationException("A ReactiveAuthorizationManager cannot guard models.",
						"Declare an AuthorizationManager<ModelAuthorizationContext>, which works on WebFlux too.");
			}
			List<AuthorizationManager<ModelAuthorizationContext>> found = managers.orderedStream().toList();
			return found.isEmpty() ? null : new SpringSecurityRule(found);
		}

	}

}
