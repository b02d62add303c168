package io.tensorflux.internal.function;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;

import io.tensorflux.ModelVersion;
import io.tensorflux.TensorSpec;
import io.tensorflux.TraceException;
import io.tensorflux.TracedFunction;
import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.rows.RowProofs;
import io.tensorflux.internal.support.HeldVersions;
import io.tensorflux.internal.support.Shapes;
import io.tensorflux.internal.trace.CompoundOp;
import io.tensorflux.internal.trace.Tracer;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.VersionSource;

/**
 * The traces of one function, for all its bound values.
 * <p>
 * Lookups read an immutable list without a lock; tracing holds the lock, so racing
 * threads trace once. After three traces that differ only in dimensions, the next leaves
 * those dimensions open. Code that reads a shape while tracing would then see -1, so for
 * such code the open trace is kept only if it made the same ops as the exact ones. That
 * code also runs again for each new shape, which uses the open trace only if it makes
 * those ops too.
 * <p>
 * A trace that applies a served model holds for one version of it, and ends with that
 * version. So lookups happen inside {@link HeldVersions#during}.
 */
final class TraceCache {

	private static final System.Logger LOG = System.getLogger(TracedFunction.class.getName());

	private static final int EXACT_TRACES = 3;

	/**
	 * The first warning comes at this many traces, and each later one at twice as many.
	 */
	private static final int FREQUENT = 8;

	final RowProofs rowProofs = new RowProofs();

	final SwapCheck swapCheck = new SwapCheck(this);

	final FunctionRegistry registry;

	final FunctionDefinition definition;

	/** The device that the function asks for, or an empty string. */
	final String ownDevice;

	/** The function that the registry lists for these traces, if any. */
	@Nullable DefaultTracedFunction listed;

	private final String device;

	private final ReentrantLock lock = new ReentrantLock();

	private volatile List<CompiledTrace> traces = List.of();

	private long made;

	TraceCache(FunctionRegistry registry, FunctionDefinition definition) {
		this.registry = registry;
		this.definition = definition;
		this.ownDevice = definition.device().isEmpty() ? "" : registry.runtime.requireDevice(definition.device());
		this.device = this.ownDevice.isEmpty() ? registry.defaultDevice : this.ownDevice;
	}

	List<CompiledTrace> traces() {
		return this.traces.stream().filter(trace -> !trace.runner.closed).toList();
	}

	/** Returns the most specific trace that fits. The caller must exit its gate. */
	CompiledTrace acquire(List<Object> bound, List<TensorSpec> arguments) {
		CompiledTrace trace = find(bound, arguments);
		if (trace != null && trace.isConfirmedFor(arguments) && trace.runner.gate.enter()) {
			return trace;
		}
		if (this.lock.isHeldByCurrentThread()) {
			throw SourceLines.recursion(SourceLines.current());
		}
		this.lock.lock();
		try {
			do {
				trace = find(bound, arguments);
				boolean fits = trace != null && (trace.isConfirmedFor(arguments)
						|| trace.draft.computesTheSameAs(tryDraft(bound, arguments)));
				trace = (trace != null && fits) ? trace : add(bound, arguments);
				trace.confirm(arguments);
			}
			while (!trace.runner.gate.enter());
			return trace;
		}
		finally {
			this.lock.unlock();
		}
	}

	/** Frees the traces, and stops checking new versions of the models they applied. */
	void remove() {
		clear();
		this.swapCheck.unwatchAll();
	}

	/** Gives a function that was removed its name back, if that is still free. */
	void relist() {
		if (this.listed != null && this.traces.isEmpty()) {
			this.registry.functions.putIfAbsent(this.definition.name(), this.listed);
		}
	}

	void clear() {
		this.lock.lock();
		try {
			List<CompiledTrace> old = this.traces;
			this.traces = List.of();
			this.made = 0;
			this.rowProofs.clear();
			old.forEach(trace -> trace.runner.close());
		}
		finally {
			this.lock.unlock();
		}
	}

	private @Nullable CompiledTrace find(List<Object> bound, List<TensorSpec> arguments) {
		List<CompiledTrace> candidates = this.traces;
		CompiledTrace best = null;
		for (CompiledTrace trace : candidates) {
			List<TensorSpec> inputs = trace.signature().inputs();
			if (trace.boundValues().equals(bound) && covers(inputs, arguments)
					&& (best == null || covers(best.signature().inputs(), inputs)) && trace.isCurrent()) {
				best = trace;
			}
		}
		if (best != null && candidates.size() > 1) {
			best.lastUsed = System.nanoTime();
		}
		return best;
	}

	private CompiledTrace add(List<Object> bound, List<TensorSpec> arguments) {
		List<TensorSpec> wanted = declaredOr(arguments);
		List<CompiledTrace> siblings = this.traces.stream()
			.filter(trace -> trace.boundValues().equals(bound) && sameTypesAndRanks(trace.signature().inputs(), wanted)
					&& trace.isCurrent())
			.toList();
		boolean afterSwap = this.traces.stream()
			.anyMatch(trace -> trace.boundValues().equals(bound) && trace.signature().inputs().equals(wanted));
		String cause = afterSwap ? "a model that it applies has another version" : cause(bound, wanted);
		CompiledTrace.Draft draft = null;
		if (siblings.size() >= EXACT_TRACES && !afterSwap) {
			draft = relax(bound, wanted, siblings);
			cause += (draft != null) ? "; the dimensions that vary are now left open"
					: "; dimensions cannot be left open, because the code depends on the shape that it reads at "
							+ siblings.get(0).draft.record().shapeReadAt().orElse("some point")
							+ " (use TfOperands.dim)";
		}
		CompiledTrace trace = new CompiledTrace((draft != null) ? draft : exactOrGuarded(bound, wanted),
				this.definition, this.device, cause);
		List<CompiledTrace> kept = new ArrayList<>(traces());
		if (kept.size() < this.traces.size()) {
			// The proofs for freed versions would keep their graphs on the heap.
			this.rowProofs.clear();
		}
		this.swapCheck.hasWorked = true;
		Optional<CompiledTrace> evicted = kept.stream()
			.min(Comparator.comparingLong(old -> old.lastUsed))
			.filter(old -> kept.size() >= this.registry.options.maxTraces());
		evicted.ifPresent(kept::remove);
		kept.add(trace);
		this.traces = List.copyOf(kept);
		evicted.ifPresent(old -> old.runner.close());
		this.registry.runtime.owner().listener().traced(FunctionId.traced(this.definition.name()));
		if (!afterSwap && ++this.made >= FREQUENT && Long.bitCount(this.made) == 1) {
			LOG.log(Level.WARNING,
					"The function '" + this.definition.name() + "' has been traced " + this.made
							+ " times, which is slow. The last cause: " + cause
							+ ". Declare its inputs with @TfInput, and pass values that vary as operands.");
		}
		return trace;
	}

	/**
	 * Traces for the exact shapes, or else with open dimensions. A branch may be invalid
	 * for the very shape that it guards against, such as an empty batch, and open
	 * dimensions defer that check until the branch is taken.
	 */
	private CompiledTrace.Draft exactOrGuarded(List<Object> bound, List<TensorSpec> wanted) {
		try {
			return draft(bound, wanted);
		}
		catch (TraceException mistake) {
			List<TensorSpec> open = zip(this.definition.inputs(), wanted,
					(declared, given) -> declared.shape().isUnknown()
							? Shape.of(LongStream.generate(() -> -1).limit(given.shape().numDimensions()).toArray())
							: declared.shape());
			return Optional.ofNullable(open.equals(wanted) ? null : tryDraft(bound, open))
				.filter(draft -> draft.record().shapeReadAt().isEmpty()
						&& draft.record().root.allNodes().anyMatch(CompoundOp.class::isInstance))
				.orElseThrow(() -> mistake);
		}
	}

	/**
	 * Traces without keeping the trace. The given shapes count where none is declared.
	 * Returns null if the code fails.
	 */
	CompiledTrace.@Nullable Draft tryDraft(List<Object> bound, List<TensorSpec> arguments) {
		try {
			return draft(bound, declaredOr(arguments));
		}
		catch (RuntimeException needsDimensions) {
			return null;
		}
	}

	private List<TensorSpec> declaredOr(List<TensorSpec> arguments) {
		return zip(this.definition.inputs(), arguments,
				(declared, given) -> declared.shape().isUnknown() ? given.shape() : declared.shape());
	}

	private CompiledTrace.@Nullable Draft relax(List<Object> bound, List<TensorSpec> wanted,
			List<CompiledTrace> siblings) {
		long[] fingerprints = siblings.stream()
			.mapToLong(trace -> trace.draft.record().fingerprint())
			.distinct()
			.toArray();
		boolean readsShapes = siblings.stream().anyMatch(trace -> trace.draft.record().shapeReadAt().isPresent());
		if (readsShapes && fingerprints.length > 1) {
			return null;
		}
		List<TensorSpec> open = wanted;
		for (CompiledTrace sibling : siblings) {
			open = zip(open, sibling.signature().inputs(), (a, b) -> Shapes.join(a.shape(), b.shape()));
		}
		CompiledTrace.Draft draft = tryDraft(bound, open);
		return (draft != null && (!readsShapes || (draft.record().fingerprint() == fingerprints[0]
				&& draft.computesTheSameAs(tryDraft(bound, wanted))))) ? draft : null;
	}

	private CompiledTrace.Draft draft(List<Object> bound, List<TensorSpec> inputs) {
		AtomicReference<ResultStructure> results = new AtomicReference<>();
		Map<VersionSource, ModelVersion> versions = new HashMap<>();
		try {
			Tracer record = HeldVersions.tracing(versions,
					() -> Tracer.trace(this.registry.runtime, this.device, inputs, (tf, operands) -> {
						ResultStructure structure = new ResultStructure(tf, this.definition.run(tf, bound, operands));
						results.set(structure);
						return structure.values;
					}));
			return new CompiledTrace.Draft(bound, inputs, record, Objects.requireNonNull(results.get()), versions);
		}
		catch (TraceException mistake) {
			throw new TraceException("The function '%s' cannot be traced for %s. %s".formatted(this.definition.name(),
					inputs, mistake.problem()), mistake.fix(), mistake);
		}
		finally {
			this.swapCheck.watch(versions.keySet());
		}
	}

	private String cause(List<Object> bound, List<TensorSpec> wanted) {
		if (this.traces.isEmpty()) {
			return "first use";
		}
		CompiledTrace last = this.traces.get(this.traces.size() - 1);
		List<String> changes = new ArrayList<>();
		for (int i = 0; i < bound.size(); i++) {
			if (!bound.get(i).equals(last.boundValues().get(i))) {
				changes.add("the parameter '" + this.definition.parameters().get(i).name() + "' has a new value");
			}
		}
		for (int i = 0; i < wanted.size(); i++) {
			if (!wanted.get(i).equals(last.signature().inputs().get(i))) {
				changes.add(last.signature().inputs().get(i) + " became " + wanted.get(i));
			}
		}
		return String.join(", ", changes);
	}

	/**
	 * Takes names from the first list, types from the second, and shapes from the
	 * function.
	 */
	private static List<TensorSpec> zip(List<TensorSpec> first, List<TensorSpec> second,
			BiFunction<TensorSpec, TensorSpec, Shape> shape) {
		return IntStream.range(0, first.size())
			.mapToObj(i -> new TensorSpec(first.get(i).name(), second.get(i).type(),
					shape.apply(first.get(i), second.get(i))))
			.toList();
	}

	private static boolean covers(List<TensorSpec> general, List<TensorSpec> specific) {
		for (int i = 0; i < general.size(); i++) {
			if (general.get(i).type() != specific.get(i).type()
					|| !Shapes.covers(general.get(i).shape(), specific.get(i).shape())) {
				return false;
			}
		}
		return true;
	}

	private static boolean sameTypesAndRanks(List<TensorSpec> a, List<TensorSpec> b) {
		return IntStream.range(0, a.size())
			.allMatch(i -> a.get(i).type() == b.get(i).type()
					&& a.get(i).shape().numDimensions() == b.get(i).shape().numDimensions());
	}

}
