package io.tensorflux.internal.function;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.StepStats;

import io.tensorflux.Backend;
import io.tensorflux.Tensor;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.graph.Effects;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.optimize.GraphOptimizer;
import io.tensorflux.internal.optimize.OptimizedCall;
import io.tensorflux.internal.session.ModelPart;
import io.tensorflux.internal.session.ModelTable;
import io.tensorflux.internal.session.ModelWeight;
import io.tensorflux.internal.session.SessionGraph;
import io.tensorflux.internal.session.TraceResource;
import io.tensorflux.internal.trace.TraceCompiler;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.Optimization;
import io.tensorflux.spi.OptimizeOptions;
import io.tensorflux.spi.Precision;

/**
 * The session in which a trace takes calls with tensors. The eager context hands every
 * call to a pool thread, which costs ten times as much as a small function, and it cannot
 * run a rewritten graph beside the original. The first call that succeeds is the sample
 * that the trial starts from. Other calls run the original meanwhile.
 */
final class TraceSession {

	private final NativeRuntime runtime;

	private final FunctionId id;

	private final TraceCompiler.Compiled compiled;

	private final Optional<String> obstacle;

	private final AtomicBoolean optimizing = new AtomicBoolean();

	private @Nullable SessionGraph own;

	private volatile @Nullable OptimizedCall call;

	TraceSession(NativeRuntime runtime, String name, TraceCompiler.Compiled compiled) {
		this.runtime = runtime;
		this.id = FunctionId.traced(name);
		this.compiled = compiled;
		boolean enabled = runtime.options().optimize()
				&& optionsOfModels().map(OptimizeOptions::enabled).noneMatch(Boolean.FALSE::equals);
		this.obstacle = enabled
				? GraphOptimizer.obstacle(runtime.owner(), compiled.program()).or(() -> stateObstacle(compiled))
				: Optional.of("optimize.enabled is false");
	}

	/** Tells whether calls should come here. */
	boolean takesCalls() {
		Program program = this.compiled.program();
		return Effects.of(program).stateWriter().isEmpty() && program.main().attributes().isEmpty()
				&& stateObstacle(this.compiled).isEmpty();
	}

	Optimization optimization() {
		OptimizedCall ready = this.call;
		return (ready != null) ? ready.report()
				: Optimization.none(List.of(this.obstacle.orElse("it has not been called with tensors yet")));
	}

	List<Tensor> call(List<Tensor> arguments, CallControl control) {
		OptimizedCall ready = this.call;
		if (ready != null) {
			return ready.call(List.of(arguments), control);
		}
		SessionGraph opened = open();
		if (this.obstacle.isEmpty()) {
			// Run once with the caller's limits, which the trial ignores, so that an
			// endless loop stops here.
			List<Tensor> results = opened.call().call(List.of(arguments), control);
			if (!this.optimizing.compareAndSet(false, true)) {
				return results;
			}
		}
		this.call = optimize(opened, arguments);
		// The first answer comes from the same graph as the later ones, so that they are
		// equal to the last bit.
		return call(arguments, this.obstacle.isEmpty() ? CallControl.within(control.timeLimit()) : control);
	}

	StepStats profile(List<Tensor> arguments, Duration timeout) {
		call(arguments, CallControl.within(timeout));
		return Objects.requireNonNullElseGet(this.call, () -> OptimizedCall.none(this.id, open().call()))
			.profile(arguments, timeout);
	}

	synchronized void close() {
		Optional.ofNullable(this.own).map(SessionGraph::session).ifPresent(NativeSession::retire);
	}

	private synchronized SessionGraph open() {
		if (this.own == null) {
			this.own = SessionGraph.open(this.runtime, this.compiled.program(), this.compiled.resources());
		}
		return this.own;
	}

	private OptimizedCall optimize(SessionGraph opened, List<Tensor> sample) {
		if (this.obstacle.isPresent()) {
			return OptimizedCall.none(this.id, opened.call(), this.obstacle.get());
		}
		List<TraceResource> resources = this.compiled.resources();
		return opened.session()
			.use(() -> NativeSession.holding(ModelPart.models(resources),
					() -> new GraphOptimizer(this.id, opened, this.compiled.program(), resources)
						.optimize(List.of(sample), options())));
	}

	/** A back end that one of its models names is the trace's too. */
	private OptimizeOptions options() {
		Backend named = optionsOfModels().map(OptimizeOptions::backend)
			.filter(backend -> backend != null && backend != Backend.AUTO)
			.findFirst()
			.orElse(null);
		return new OptimizeOptions(null, named, Precision.FLOAT32, OptimizeOptions.ROUNDING);
	}

	private Stream<OptimizeOptions> optionsOfModels() {
		return this.compiled.resources()
			.stream()
			.flatMap(resource -> (resource instanceof ModelWeight weight) ? Stream.of(weight.budget().options())
					: Stream.empty());
	}

	/**
	 * A session gets a snapshot of the trace's state, so that must be constant and cheap
	 * to share.
	 */
	private static Optional<String> stateObstacle(TraceCompiler.Compiled compiled) {
		Program program = compiled.program();
		if (program.main().outputs().isEmpty() || program.reachableNodes().anyMatch(SessionGraph::holdsState)
				|| Effects.of(program).mayWait()) {
			return Optional.of("it has state of its own, or returns nothing");
		}
		return compiled.resources()
			.stream()
			.filter(resource -> !(resource instanceof ModelWeight)
					&& !(resource instanceof ModelTable table && table.cheapToCopy()))
			.findFirst()
			.map(resource -> "it uses the " + resource + ", which may change or is too large to copy");
	}

}
