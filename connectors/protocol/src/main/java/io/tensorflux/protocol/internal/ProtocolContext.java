package io.tensorflux.protocol.internal;

import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

import io.tensorflux.Tensors;
import io.tensorflux.protocol.spi.ProtocolOptions;
import io.tensorflux.protocol.spi.ServedModels;
import io.tensorflux.reactive.spi.ReactiveCalls;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.LeasedVersion;
import io.tensorflux.serving.spi.ModelCatalog;
import io.tensorflux.serving.spi.batch.CallInput;

/**
 * The protocols' view of the {@link ServedModels}.
 *
 * @param ready whether the application takes traffic
 * @param heldByAll the sum of every {@link RequestMemory}
 * @param heldByStreams the part of that sum that streams hold
 */
public record ProtocolContext(ModelCatalog catalog, Invoker invoker, ProtocolOptions options, BooleanSupplier ready,
		AtomicLong heldByAll, AtomicLong heldByStreams) implements ServedModels {

	@Override
	public long bytesInFlight() {
		return this.heldByAll.get();
	}

	/**
	 * Reads a request for the version that will answer it, calls that version, and writes
	 * the reply. The outputs are charged to the request before they reach the heap.
	 */
	public <R> Mono<R> call(CallTarget target, CallOptions options, RequestMemory memory,
			Function<LeasedVersion, Decoded<R>> reader) {
		AtomicReference<@Nullable Decoded<R>> decoded = new AtomicReference<>();
		return ReactiveCalls.call(this.invoker, target, options, version -> {
			Decoded<R> request = ClientErrors.ifOutOfMemory(() -> reader.apply(version));
			decoded.set(request);
			return List.of(request.input().withOutputCheck(memory));
		}).map(result -> ClientErrors.ifOutOfMemory(() -> {
			Tensors outputs = ClientErrors.answerOf(result.only(), result.function().signature());
			return Objects.requireNonNull(decoded.get()).writer().apply(outputs);
		}));
	}

	/** A request's arguments, and what makes its reply from the outputs. */
	public record Decoded<R>(CallInput input, Function<Tensors, R> writer) {
	}

}
