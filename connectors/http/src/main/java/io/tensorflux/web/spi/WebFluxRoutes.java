package io.tensorflux.web.spi;

import java.util.List;
import java.util.Set;

import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.reactive.config.WebFluxConfigurer;

import io.tensorflux.protocol.spi.Protocol;
import io.tensorflux.protocol.spi.ServedModels;
import io.tensorflux.web.internal.WebFluxServingMapping;

/** The protocols' routes on WebFlux, asked after the application's own. */
public interface WebFluxRoutes extends HandlerMapping {

	/** The routes get the CORS settings of the configurers, as controllers do. */
	static WebFluxRoutes of(ServedModels models, Set<Protocol> protocols, List<WebFluxConfigurer> configurers) {
		return new WebFluxServingMapping(models, protocols, configurers);
	}

}
