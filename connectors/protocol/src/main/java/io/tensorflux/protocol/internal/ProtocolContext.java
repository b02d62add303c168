package io.tensorflux.protocol.internal;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

import io.tensorflux.ModelRepository;
import io.tensorflux.Tensors;
import io.tensorflux.protocol.spi.AccessRule;
import io.tensorflux.protocol.spi.ProtocolOptions;
import io.tensorflux.protocol.spi.ServedModels;
import io.tensorflux.reactive.spi.ReactiveCalls;
import io.tensorflux.serving.ModelAuthorizationContext.Action;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.LeasedVersion;
import io.tensorflux.serving.spi.ModelCatalog;
import io.tensorflux.serving.spi.batch.CallInput;

/**
 * The protocols' view of the {@link ServedModels}. If there is a rule, each request gets
 * a view of its own, whose catalog has only what its caller may use.
 */
public final class ProtocolContext implements ServedModels {

	private final Shared shared;

	private final @Nullable AccessRule rule;

	private final @Nullable GuardedCatalog guarded;

	public ProtocolContext(ModelCatalog catalog, Invoker invoker, ProtocolOptions options, BooleanSupplier ready) {
		this(new Shared(catalog, invoker, options, ready, new Drain(), new AtomicLong(), new AtomicLong()), null, null);
	}

	private ProtocolContext(Shared shared, @Nullable AccessRule rule, @Nullable GuardedCatalog guarded) {
		this.shared = shared;
		this.rule = rule;
		this.guarded = guarded;
	}

	@Override
	public ServedModels guardedBy(AccessRule rule) {
		return new ProtocolContext(this.shared, rule, null);
	}

	/** Returns the view for the request that this thread is handling. */
	public ProtocolContext forThread() {
		return (this.rule != null) ? forCaller(this.rule.callerOfThread()) : this;
	}

	/** Does the work with the view for the request that is in Reactor's context. */
	public <T> Mono<T> forSubscriber(Function<ProtocolContext, Mono<T>> work) {
		return (this.rule != null) ? this.rule.callerOfSubscriber().map(this::forCaller).flatMap(work)
				: work.apply(this);
	}

	private ProtocolContext forCaller(AccessRule.Caller caller) {
		return new ProtocolContext(this.shared, this.rule, new GuardedCatalog(this.shared.catalog, caller));
	}

	/**
	 * This is the only way to the models. Under a rule it fails without a caller, so that
	 * no route can forget to ask.
	 */
	public ModelCatalog catalog() {
		return (this.rule != null) ? Objects.requireNonNull(this.guarded, "The view has no caller")
				: this.shared.catalog;
	}

	/** Returns the repository, if the caller may load and unload that model. */
	public ModelRepository repositoryToManage(String name) {
		if (catalog() instanceof GuardedCatalog view) {
			view.require(name, Action.USE);
			view.require(name, Action.MANAGE);
		}
		return this.shared.catalog.repository();
	}

	public Invoker invoker() {
		return this.shared.invoker;
	}

	public ProtocolOptions options() {
		return this.shared.options;
	}

	@Override
	public boolean isReady() {
		return !drain().hasBegun() && this.shared.ready.getAsBoolean();
	}

	public Drain drain() {
		return this.shared.drain;
	}

	@Override
	public void drainWithin(Duration time) {
		drain().begin(time, invoker().threads());
	}

	@Override
	public void resume() {
		drain().cancel();
	}

	/** Returns the sum of every {@link RequestMemory}. */
	AtomicLong heldByAll() {
		return this.shared.heldByAll;
	}

	/** Returns the part of that sum that streams hold. */
	AtomicLong heldByStreams() {
		return this.shared.heldByStreams;
	}

	@Override
	public long bytesInFlight() {
		return heldByAll().get();
	}

	/**
	 * Reads a request for the version that will answer it, calls that version, and writes
	 * the reply. The outputs are charged to the request before they reach the heap.
	 */
	public <R> Mono<R> call(CallTarget target, CallOptions options, RequestMemory memory,
			Function<LeasedVersion, Decoded<R>> reader) {
		AtomicReference<@Nullable Decoded<R>> decoded = new AtomicReference<>();
		return ReactiveCalls.call(invoker(), target, options, version -> {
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

	/** What the views of all callers have in common. */
	private record Shared(ModelCatalog catalog, Invoker invoker, ProtocolOptions options, BooleanSupplier ready,
			Drain drain, AtomicLong heldByAll, AtomicLong heldByStreams) {
	}

}
