package io.tensorflux.reactive;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

import io.tensorflux.binding.spi.DeclaredType;

/** The asynchronous wrapper, if any, around a client's parameter or result. */
enum AsyncType {

	NONE, MONO, FUTURE, SUSPENDED, FLUX, FLOW;

	/** Kotlin's types are known by name, since Kotlin may be absent. */
	static AsyncType of(DeclaredType type) {
		Class<?> raw = type.raw();
		if (raw == Mono.class) {
			return MONO;
		}
		if (raw == Flux.class || raw == Publisher.class) {
			return FLUX;
		}
		if (raw == CompletableFuture.class || raw == CompletionStage.class) {
			return FUTURE;
		}
		return Map.of("kotlinx.coroutines.flow.Flow", FLOW, "kotlin.coroutines.Continuation", SUSPENDED)
			.getOrDefault(raw.getName(), NONE);
	}

	static DeclaredType content(DeclaredType type) {
		return (of(type) == NONE) ? type : type.argument(type.raw(), 0);
	}

	boolean isStream() {
		return this == FLUX || this == FLOW;
	}

	/** Returns what an argument holds: its elements, or its one value. */
	Flux<?> open(Object argument) {
		return switch (this) {
			case NONE, SUSPENDED -> Flux.just(argument);
			case MONO, FLUX -> Flux.from((Publisher<?>) argument);
			case FUTURE -> Mono.fromFuture(((CompletionStage<?>) argument).toCompletableFuture(), true).flux();
			case FLOW -> Coroutines.fromFlow(argument);
		};
	}

}
