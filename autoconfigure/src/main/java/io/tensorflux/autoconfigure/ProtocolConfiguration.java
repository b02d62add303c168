package io.tensorflux.autoconfigure;

import java.util.Map;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.availability.ApplicationAvailability;
import org.springframework.boot.availability.ReadinessState;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

import io.tensorflux.ModelRepository;
import io.tensorflux.TfContext;
import io.tensorflux.codecs.spi.JsonLimits;
import io.tensorflux.protocol.spi.ProtocolOptions;
import io.tensorflux.protocol.spi.ServedModels;
import io.tensorflux.serving.spi.ModelCatalog;

/** Configures the models and limits that REST and gRPC share. Both import it. */
@Configuration(proxyBeanMethods = false)
class ProtocolConfiguration {

	@Bean
	@ConditionalOnMissingBean
	ServedModels tfServedModels(TfContext context, ModelRepository repository, TensorfluxProperties properties,
			FunctionBeans functions, ObjectProvider<ApplicationAvailability> availability) {
		TensorfluxProperties.Web web = properties.web();
		Map<String, TensorfluxProperties.Model> models = properties.models();
		ModelCatalog catalog = ModelCatalog.of(repository,
				name -> !models.containsKey(name) || models.get(name).exposed(),
				() -> functions.matching(FunctionBeans.Found::exposed));
		long memory = (web.maxBytesInFlight() != null) ? web.maxBytesInFlight().toBytes()
				: Runtime.getRuntime().maxMemory() / 5 * 2;
		return ServedModels.of(context, catalog,
				new ProtocolOptions(web.basePath(), web.loadEnabled(), web.maxBodySize().toBytes(),
						web.maxResponseSize().toBytes(), memory, web.maxStreams(), web.timeout(),
						new JsonLimits(web.maxNesting(), web.maxRank(), web.maxNumberLength())),
				() -> availability.stream()
					.allMatch(state -> state.getReadinessState() == ReadinessState.ACCEPTING_TRAFFIC));
	}

}
