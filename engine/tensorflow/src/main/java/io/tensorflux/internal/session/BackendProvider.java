package io.tensorflux.internal.session;

import java.util.List;
import java.util.ServiceLoader;

import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.optimize.ExecutionBackend;

/**
 * Brings a further back end. The class path lists these for the {@link ServiceLoader}.
 */
public interface BackendProvider {

	/** Those that this process has. */
	List<BackendProvider> ALL = ServiceLoader.load(BackendProvider.class, BackendProvider.class.getClassLoader())
		.stream()
		.map(ServiceLoader.Provider::get)
		.toList();

	/**
	 * Returns the back end for the graphs of one session, which is held during their
	 * calls.
	 */
	ExecutionBackend backend(NativeSession parent);

}
