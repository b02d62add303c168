package io.tensorflux.web.spi;

import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

import io.micrometer.observation.ObservationRegistry;
import jakarta.servlet.Filter;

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

	/**
	 * Returns a filter for error and include dispatches, which keeps the error page out
	 * of a stream. Tomcat asks for that page when a client leaves while it sends, and
	 * Spring would warn that it cannot be written.
	 */
	static Filter errorPageFilter() {
		return WebMvcServingMapping.errorPageFilter();
	}

}
