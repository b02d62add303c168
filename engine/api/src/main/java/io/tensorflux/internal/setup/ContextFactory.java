package io.tensorflux.internal.setup;

import java.util.List;
import java.util.ServiceLoader;

import io.tensorflux.ConfigCustomizer;
import io.tensorflux.ConfigurationException;
import io.tensorflux.DeviceOptions;
import io.tensorflux.SessionOptions;
import io.tensorflux.TfContext;

/**
 * Makes contexts. The API cannot depend on the modules that implement it, so it finds
 * this with {@link ServiceLoader}.
 */
public interface ContextFactory {

	static ContextFactory find() {
		return ServiceLoader.load(ContextFactory.class, TfContext.class.getClassLoader())
			.findFirst()
			.orElseThrow(() -> new ConfigurationException("Only the API of Tensorflux is on the class path.",
					"Depend on io.tensorflux:tensorflux-engine, and keep META-INF/services if you merge jars."));
	}

	TfContext create(Options options);

	void preload(SessionOptions options);

	/** The settings of a {@link TfContext.Builder}, whose methods describe them. */
	record Options(SessionOptions session, DeviceOptions devices, List<ConfigCustomizer> customizers,
			boolean runEagerly, int maxTraces, boolean lazy) {
	}

}
