package io.tensorflux.internal.function;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.function.Consumer;
import java.util.stream.Collectors;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ClosedException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfException;
import io.tensorflux.TraceException;
import io.tensorflux.internal.graph.Effects;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.internal.support.HeldVersions;
import io.tensorflux.internal.support.MadeUpInputs;
import io.tensorflux.internal.support.WarmUp;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.VersionSource;

/**
 * Keeps a function working while the models that it applies are swapped. Before a version
 * gets traffic, the function is traced with it, compiled and run. The traces are kept, so
 * the first call after the swap is as quick as any.
 */
final class SwapCheck implements VersionSource.Check {

	/** Larger arguments are not kept as an example. */
	private static final long MAX_EXAMPLE_BYTES = 4 << 20;

	private static final Duration RUN_TIMEOUT = Duration.ofMinutes(1);

	private final TraceCache cache;

	private final Set<VersionSource> sources = new CopyOnWriteArraySet<>();

	/** What callers, such as typed clients, need of each new trace. */
	final Map<Object, Consumer<CompiledTrace>> requirements = new ConcurrentHashMap<>();

	/** Whether the function has ever been traced. */
	volatile boolean hasWorked;

	SwapCheck(TraceCache cache) {
		this.cache = cache;

	}

	void watch(Set<VersionSource> used) {
		used.stream().filter(this.sources::add).forEach(source -> source.watch(this));
	}

	/** Stops checking new versions, for a function that has been removed. */
	void unwatchAll() {
		this.sources.forEach(source -> source.unwatch(this));
		this.sources.clear();
	}

	/** Notes arguments that a trace has answered. */
	static void answered(CompiledTrace trace, List<Tensor> arguments) {
		if (!trace.draft.versions().isEmpty() && trace.example == null
				&& arguments.stream().mapToLong(Tensor::byteSize).sum() <= MAX_EXAMPLE_BYTES) {
			trace.example = arguments;
		}
	}

	/**
	 * Returns the version that this thread's work uses of each model that the function
	 * has applied.
	 */
	List<Optional<ModelVersion>> versions() {
		return this.sources.isEmpty() ? List.of() : this.sources.stream().map(HeldVersions::find).toList();
	}

	/**
	 * Has an older version served if the present one breaks this function, and tells
	 * whether one is. That is needed after a restart, when a version that was once
	 * refused is admitted before the function is known.
	 */
	boolean fallBackToOlderVersion() {
		if (this.hasWorked || HeldVersions.isActive()) {
			return false;
		}
		return this.sources.stream().anyMatch(source -> {
			try {
				source.require(this);
				return true;
			}
			catch (TfException stillBroken) {
				return false;
			}
		});
	}

	@Override
	public void check(VersionSource source, ModelVersion candidate) {
		List<CompiledTrace> earlier = this.cache.traces()
			.stream()
			.filter(trace -> trace.draft.versions().containsKey(source))
			.toList();
		if (earlier.isEmpty() && this.cache.definition.hasDeclaredInputs()
				&& this.cache.definition.parameters().isEmpty()) {
			tryOut(source, candidate, null);
		}
		for (CompiledTrace trace : earlier) {
			if (earlier.stream()
				.noneMatch(other -> candidate.equals(other.draft.versions().get(source))
						&& other.boundValues().equals(trace.boundValues())
						&& other.signature().inputs().equals(trace.signature().inputs()))) {
				tryOut(source, candidate, trace);
			}
		}
	}

	private void tryOut(VersionSource source, ModelVersion candidate, @Nullable CompiledTrace earlier) {
		try {
			HeldVersions.trying(source, candidate, () -> withTrace(earlier, trace -> {
				if (earlier != null) {
					requireSameOutputs(earlier, trace);
					trace.example = earlier.example;
				}
				this.requirements.values().forEach(check -> check.accept(trace));
				warmUp(trace, earlier);
			}));
		}
		catch (RuntimeException failure) {
			if (!this.hasWorked || !failsAnyway(source, earlier, failure)) {
				throw new ModelLoadException(StatusCode.FAILED_PRECONDITION,
						"It would break the function '%s'. %s".formatted(this.cache.definition.name(),
								(failure instanceof TfException known) ? known.problem() : failure),
						"Export a version that takes and gives what the present one does, or change the function first.",
						failure);
			}
		}
	}

	/**
	 * A version is not to blame if the function cannot be traced today either, as when
	 * another model is unloaded.
	 */
	private boolean failsAnyway(VersionSource source, @Nullable CompiledTrace earlier, RuntimeException failure) {
		return failure instanceof ClosedException || HeldVersions.during(() -> {
			try {
				return HeldVersions.find(source).isPresent() && !withTrace(earlier, trace -> {
				});
			}
			catch (RuntimeException broken) {
				return true;
			}
		});
	}

	private boolean withTrace(@Nullable CompiledTrace like, Consumer<CompiledTrace> work) {
		return this.cache.registry.runtime.use(() -> {
			CompiledTrace trace = (like != null) ? this.cache.acquire(like.boundValues(), like.signature().inputs())
					: this.cache.acquire(List.of(), this.cache.definition.inputs());
			try {
				work.accept(trace);
				return true;
			}
			finally {
				trace.runner.gate.exit();
			}
		});
	}

	/** Compares names, types and ranks. Lengths may change, as with one more class. */
	private static void requireSameOutputs(CompiledTrace earlier, CompiledTrace trace) {
		List<TensorSpec> before = earlier.signature().outputs();
		Map<String, TensorSpec> after = trace.signature()
			.outputs()
			.stream()
			.collect(Collectors.toMap(TensorSpec::name, output -> output));
		for (TensorSpec old : before) {
			TensorSpec now = after.get(old.name());
			if (now == null || now.type() != old.type() || (!now.shape().isUnknown() && !old.shape().isUnknown()
					&& now.shape().numDimensions() != old.shape().numDimensions())) {
				throw new TraceException(
						"It would give %s in place of %s.".formatted(trace.signature().outputs(), before), "");
			}
		}
	}

	/**
	 * Made-up inputs may be refused for good reason. So a failure counts only if the
	 * earlier trace answers the same inputs.
	 */
	private static void warmUp(CompiledTrace trace, @Nullable CompiledTrace earlier) {
		if (Effects.of(trace.compiled.program()).stateWriter().isPresent()
				|| trace.draft.results().datasetElement != null) {
			return;
		}
		List<Tensor> arguments = Objects.requireNonNullElseGet(trace.example,
				() -> MadeUpInputs.of(trace.signature().inputs(), trace.opTypes()).values());
		Optional<TfException> failure = WarmUp.run(RUN_TIMEOUT, control -> trace.runner.call(arguments, control));
		if (failure.isPresent() && earlier != null && answers(earlier, arguments)) {
			throw (trace.example != null) ? withoutValues(failure.get(), arguments, trace, earlier) : failure.get();
		}
	}

	/**
	 * Anyone may read why a version was refused, so the error of a real call is not told.
	 * Made-up values in the same shapes often show the same fault.
	 */
	private static TfException withoutValues(TfException failure, List<Tensor> real, CompiledTrace trace,
			CompiledTrace earlier) {
		byte[] text = MadeUpInputs.strings(trace.opTypes()).get(0);
		List<Tensor> madeUp = real.stream().map(argument -> MadeUpInputs.filled(argument, text, 1)).toList();
		return WarmUp.run(RUN_TIMEOUT, control -> trace.runner.call(madeUp, control))
			.filter(same -> answers(earlier, madeUp))
			.orElseGet(() -> ErrorText.withoutValues(failure));
	}

	private static boolean answers(CompiledTrace trace, List<Tensor> arguments) {
		try {
			trace.runner.use(() -> trace.runner.call(arguments, CallControl.within(RUN_TIMEOUT)));
			return true;
		}
		catch (TfException failure) {
			return false;
		}
	}

}
