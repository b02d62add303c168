package io.tensorflux.reactive;

import kotlin.Unit;
import kotlin.coroutines.Continuation;
import kotlinx.coroutines.flow.Flow;
import kotlinx.coroutines.reactive.ReactiveFlowKt;
import kotlinx.coroutines.reactor.MonoKt;
import kotlinx.coroutines.reactor.ReactorFlowKt;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Bridges Kotlin's coroutines to Reactor. Only a client that uses them loads it. */
final class Coroutines {

	private Coroutines() {
	}

	static Flux<?> fromFlow(Object flow) {
		return ReactorFlowKt.asFlux((Flow<?>) flow);
	}

	static Object toFlow(Flux<?> results) {
		return ReactiveFlowKt.asFlow(results);
	}

	/** Returns what a suspending function must: the result, or a mark that it waits. */
	@SuppressWarnings("unchecked")
	static @Nullable Object await(Mono<Object> result, Object continuation) {
		return MonoKt.awaitSingle(result.defaultIfEmpty(Unit.INSTANCE), (Continuation<Object>) continuation);
	}

}
