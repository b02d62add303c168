package io.tensorflux.web.spi;

import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

import io.micrometer.observation.ObservationRegistry;

import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

import io.tensorflux.protocol.spi.Protocol;
import io.tensorflux.protocol.spi.ServedModels;
import io.tensorflux.web.internal.WebMvcServingMapping;

/** The protocols' routes on Spring MVC, asked after the application's own. */
public interface WebMvcRoutes extends HandlerMapping {

	/**
	 * The routes get the CORS settings of the configurers, as controllers do. A call's
	 * observation becomes a child of the one that is current in the registry.
	 */
	static WebMvcRoutes of(ServedModels models, Set<Protocol> protocols, Supplier<ObservationRegistry> observations,
			List<WebMvcConfigurer> configurers) {
		return new WebMvcServingMapping(models, protocols, observations, configurers);
	}

}
