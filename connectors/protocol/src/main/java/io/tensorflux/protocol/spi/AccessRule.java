package io.tensorflux.protocol.spi;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

import io.tensorflux.serving.ModelAuthorizationContext;

/** Decides which models the caller of a request may use. */
public interface AccessRule {

	/** Returns the caller of the request that this thread is handling. */
	Caller callerOfThread();

	/** Finds the caller in Reactor's context. It never completes without one. */
	Mono<Caller> callerOfSubscriber();

	/** Whoever has sent a request. Any thread may ask it. */
	interface Caller {

		boolean may(ModelAuthorizationContext wanted);

		boolean isAuthenticated();

		/**
		 * Returns the exception that has the web filters ask for credentials, or null if
		 * the request has passed no such filter.
		 */
		@Nullable RuntimeException challenge();

	}

}
