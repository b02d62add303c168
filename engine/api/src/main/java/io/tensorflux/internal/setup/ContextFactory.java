package io.tensorflux.internal.setup;

import java.util.List;
import java.util.ServiceLoader;

import io.tensorflux.ConfigCustomizer;
import io.tensorflux.DeviceOptions;
import io.tensorflux.SessionOptions;
import io.tensorflux.TfContext;

/**
 * Makes contexts. The API cannot depend on the modules that implement it, so it finds
 * this with {@link ServiceLoader}.
 */
public interface ContextFactory {

	TfContext create(Options options);

	/** The settings of a {@link TfContext.Builder}, whose methods describe them. */
	record Options(SessionOptions session, DeviceOptions devices, List<ConfigCustomizer> customizers,
			boolean runEagerly, int maxTraces, boolean lazy) {
	}

}
