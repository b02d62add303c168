package io.tensorflux.serving;

/**
 * What a caller of HTTP or gRPC wants to do with a model. Each bean of Spring Security's
 * type {@code AuthorizationManager<ModelAuthorizationContext>} is asked about it, on
 * every route and protocol, and any of them can refuse. A manager may be asked several
 * times for one request, and on an event loop, so it must not block.
 *
 * @param model the name of a model or an exposed function, decoded and in Unicode's
 * composed form. It is asked about before it is looked up, so it need not exist.
 * @param action what the caller wants to do with it
 */
public record ModelAuthorizationContext(String model, Action action) {

	/** What a caller can do with a model. */
	public enum Action {

		/** Call any version of it, read about it, or see it in a listing. */
		USE,

		/** Load or unload it. That needs the permission to use it too. */
		MANAGE

	}

}
