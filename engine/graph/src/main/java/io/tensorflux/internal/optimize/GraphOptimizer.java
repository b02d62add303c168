package io.tensorflux.internal.optimize;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.Backend;
import io.tensorflux.ClosedException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.internal.graph.Effects;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.support.AnswerComparison;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.internal.support.LoadPace;
import io.tensorflux.internal.support.VirtualThreads;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.Optimization;
import io.tensorflux.spi.OptimizeOptions;
import io.tensorflux.spi.Precision;

/**
 * Freezes a saved graph, has each back end rewrite and compile the result, and keeps the
 * fastest that passes its {@link GraphTrial}: one for few rows, and one for a batch.
 */
public final class GraphOptimizer {

	/** Made-up ids stay below this, in case a graph uses them as sizes. */
	private static final int MAX_ID_LIMIT = 1024;

	/** The limit of made-up integers in a graph that has no embedding. */
	private static final int SMALL_INTEGERS = 10;

	private final FunctionId id;

	private final SavedGraph saved;

	private final Program program;

	private final List<? extends CapturedState> resources;

	private final DeclaredArguments arguments;

	private final Set<String> notes = new LinkedHashSet<>();

	/** What the back ends have compiled. All that is not in use is closed at the end. */
	private final IdentityHashMap<ExecutionBackend.Compiled, BackendPlan> compiled = new IdentityHashMap<>();

	private final List<WeightCopies> copies = new ArrayList<>();

	private @Nullable OptimizedCall best;

	/**
	 * The caller holds the saved graph, and the models that the resources belong to. The
	 * result lives as long as the saved graph does.
	 * @param program the saved graph without calls. It takes the arguments and then the
	 * resources, none of which ever changes.
	 */
	public GraphOptimizer(FunctionId id, SavedGraph saved, Program program, List<? extends CapturedState> resources) {
		this.id = id;
		this.saved = saved;
		this.program = program;
		this.resources = resources;
		this.arguments = DeclaredArguments.of(program.main(), program.main().inputs().size() - resources.size());
	}

	/** Returns why a program cannot be made faster, if its ops alone show that. */
	public static Optional<String> obstacle(TfContext context, Program program) {
		if (program.reachableNodes().noneMatch(OpTrait.PRODUCT::matches)) {
			return Optional.of("it has no matrix product or convolution");
		}
		if (context.devices().stream().anyMatch(device -> !device.type().equals("CPU"))) {
			return Optional.of("the rewrites are for CPUs, and it may run on a GPU");
		}
		// A function that is only marked for XLA, as Keras marks a grouped convolution,
		// has ordinary ops.
		if (program.reachableNodes().anyMatch(node -> node.getOp().startsWith("Xla")) || context.sessionOptions().xla()
				|| Effects.isCompiled(program.main().attributes())) {
			return Optional.of("XLA compiles it");
		}
		if (program.main().hasOldControlFlow()) {
			return Optional.of("it has a branch or loop in the style of TensorFlow 1");
		}
		return Effects.of(program).stateWriter().map(op -> "its op " + op + " changes state or draws random numbers");
	}

	/**
	 * Runs a step of optimising, and returns why it failed if it did. The saved graph
	 * still works then, so that is only a reason to report. A closed model is passed on,
	 * and so is the refusal of a precision that the user asked for.
	 */
	public static Optional<String> failureOf(Runnable step) {
		try {
			step.run();
			return Optional.empty();
		}
		catch (ClosedException | ModelLoadException passedOn) {
			throw passedOn;
		}
		catch (RuntimeException | OutOfMemoryError | StackOverflowError | LinkageError failure) {
			return Optional.of("the rewrite was dropped, since it failed: "
					+ ((failure instanceof TfException known) ? ErrorText.withoutValues(known).problem() : failure));
		}
	}

	/**
	 * Returns the best call. It throws {@link ModelLoadException} if a lower precision
	 * was asked for and would be used, but moves answers beyond the tolerance.
	 * @param samples arguments to compare on, beside those that it makes up
	 */
	public OptimizedCall optimize(List<List<Tensor>> samples, OptimizeOptions options) {
		return VirtualThreads.offload(this.saved.context().threads(), () -> optimizeHere(samples, options));
	}

	private OptimizedCall optimizeHere(List<List<Tensor>> samples, OptimizeOptions options) {
		try {
			failureOf(() -> this.best = findBest(samples, options)).ifPresent(this.notes::add);
		}
		finally {
			freeWhatIsNotInUse();
		}
		return (this.best != null) ? this.best
				: OptimizedCall.none(this.id, this.saved.call(), this.notes.toArray(String[]::new));
	}

	private void freeWhatIsNotInUse() {
		this.copies.forEach(WeightCopies::close);
		Optional.ofNullable(this.best).stream().flatMap(OptimizedCall::fasterGraphs).forEach(kept -> {
			BackendPlan plan = this.compiled.remove(kept.compiled());
			if (plan != null) {
				this.copies.remove(plan.graph().weights);
				this.saved.onFree(kept.compiled()::close);
				this.saved.onFree(plan.graph().weights::refund);
				kept.compiled().settle();
			}
		});
		this.compiled.keySet().forEach(ExecutionBackend.Compiled::close);
		this.copies.forEach(WeightCopies::refund);
	}

	private @Nullable OptimizedCall findBest(List<List<Tensor>> samples, OptimizeOptions options) {
		LoadPace.yieldToCalls();
		WorkingGraph frozen = FreezePass.apply(this.program, this.resources, newCopies());
		Backend wanted = Objects.requireNonNullElse(options.backend(), this.saved.context().sessionOptions().backend());
		boolean measures = wanted == Backend.AUTO;
		List<BackendPlan> plans = new ArrayList<>();
		for (ExecutionBackend backend : this.saved.backends()) {
			if (measures || backend.name() == wanted) {
				attempt(backend, () -> plan(backend, frozen, options.precision())).ifPresent(plans::add);
			}
		}
		if (plans.isEmpty()) {
			return null;
		}
		Set<String> ops = this.program.reachableNodes().map(NodeDef::getOp).collect(Collectors.toSet());
		TrialInputs madeUp = new TrialInputs(this.arguments.specs(), ops, idLimit(frozen), DenseFeatures.of(frozen));
		GraphTrial trial = GraphTrial.of(this.saved.call(), this.arguments, samples, madeUp);
		if (trial == null) {
			this.notes.add("it has no samples and answers no made-up input, so a faster graph could not be checked");
			return null;
		}
		List<FasterGraph> passed = new ArrayList<>(inFloat32(plans, trial, options));
		if (options.precision() != Precision.FLOAT32) {
			Optional<FasterGraph> narrow = inLowerPrecision(plans, trial, options);
			narrow.ifPresent(passed::add);
		}
		if (passed.isEmpty()) {
			return null;
		}
		GraphChoice choice = new GraphChoice(this.saved, race(passed, trial, madeUp), measures, this.notes);
		return choice.among(passed, options.tolerance())
			.map(chosen -> new OptimizedCall(this.id, this.saved.call(),
					new OptimizedCall.Routes(this.arguments, chosen.alone(), chosen.batched(), choice.manyRows(chosen)),
					choice.report(chosen, graph -> Objects.requireNonNull(this.compiled.get(graph.compiled())))))
			.orElse(null);
	}

	private BackendPlan plan(ExecutionBackend backend, WorkingGraph frozen, Precision precision) {
		backend.obstacle(0).ifPresent(GraphOptimizer::drop);
		MagnitudeBounds.findLargeOffset(frozen, backend.keepsArithmeticOfArguments())
			.ifPresent(offset -> drop("its op '" + offset.getName()
					+ "' adds a large offset, near which any change in rounding would be magnified"));
		BackendPlan plan = BackendPlan.of(backend, this.saved.backends().get(0), frozen.copy(newCopies()));
		if (!plan.mayBeFaster() && (precision == Precision.FLOAT32 || !backend.supports(precision))) {
			drop("no rewrite applies to it");
		}
		plan.obstacle().ifPresent(GraphOptimizer::drop);
		return plan;
	}

	private List<FasterGraph> inFloat32(List<BackendPlan> plans, GraphTrial trial, OptimizeOptions options) {
		double limit = Math.min(OptimizeOptions.ROUNDING, options.tolerance());
		AnswerComparison comparison = trial.elementByElement();
		double magnified = trial.magnifiedRounding(comparison);
		if (magnified > LiveAudit.TIMES_THE_TRIALS_LIMIT * OptimizeOptions.ROUNDING) {
			this.notes.add(String.format(Locale.ROOT,
					"it magnifies rounding, so that the last bits of an input moved an answer by %.1e", magnified));
			return List.of();
		}
		return plans.stream().filter(BackendPlan::mayBeFaster).flatMap(plan -> attempt(plan.backend(), () -> {
			ExecutionBackend.Compiled own = compile(plan, Precision.FLOAT32);
			GraphTrial.Result result = trial.run(own.call());
			if (!result.takesOrdinaryCalls()) {
				drop("most inputs give it empty tensors or values that are not finite, which only the saved graph takes");
			}
			if (!trial.differsOnlyByRounding(result, comparison, limit)) {
				String reason = String.format(Locale.ROOT, "the rewrite was dropped, since it moved an answer by %.1e",
						result.deviation(comparison));
				own = guardAgainstSaturation(own, result).orElseThrow(() -> new DroppedException(reason));
				result = trial.run(own.call());
				if (!result.takesOrdinaryCalls() || !trial.differsOnlyByRounding(result, comparison, limit)) {
					drop(reason);
				}
			}
			return new FasterGraph(plan.backend().name(), own, new LiveAudit(this.saved, comparison, limit),
					Precision.FLOAT32, result.deviation(comparison));
		}).stream()).toList();
	}

	/**
	 * The guard cannot help unless it takes some cases away, and leaves the most ordinary
	 * one.
	 */
	private Optional<ExecutionBackend.Compiled> guardAgainstSaturation(ExecutionBackend.Compiled own,
			GraphTrial.Result result) {
		List<List<Tensor>> answers = result.pairs().stream().map(pair -> pair.faster()).toList();
		if (answers.stream().map(SaturationGuard::isSaturated).toList().indexOf(true) <= 0) {
			return Optional.empty();
		}
		ExecutionBackend.Compiled guarded = SaturationGuard.of(own, answers);
		this.compiled.put(guarded, Objects.requireNonNull(this.compiled.remove(own)));
		return Optional.of(guarded);
	}

	private Optional<FasterGraph> inLowerPrecision(List<BackendPlan> plans, GraphTrial trial, OptimizeOptions options) {
		Precision precision = options.precision();
		BackendPlan plan = plans.stream().filter(each -> each.backend().supports(precision)).findFirst().orElse(null);
		if (plan == null) {
			this.notes.add(precision + " is not used, since the back end that has it does not run this graph");
			return Optional.empty();
		}
		return attempt(plan.backend(), () -> {
			ExecutionBackend.Compiled own = compile(plan, precision);
			GraphTrial.Result result = trial.run(own.call());
			if (!result.takesOrdinaryCalls()) {
				drop(precision + " is not used, since most inputs fail in it");
			}
			own.whyNotInPrecision(result.firstArguments())
				.ifPresent(why -> drop(precision + " is not used, since " + why));
			// One call cannot show whether more classes change than the user accepts.
			LiveAudit audit = new LiveAudit(this.saved, AnswerComparison.byLargestValue(false), options.tolerance());
			return new FasterGraph(plan.backend().name(), own, audit, precision,
					result.deviationOfOrdinaryCalls(AnswerComparison.byLargestValue(true)));
		});
	}

	private GraphRace race(List<FasterGraph> passed, GraphTrial trial, TrialInputs madeUp) {
		return new GraphRace(
				Stream.concat(Stream.of(this.saved.call()), passed.stream().map(FasterGraph::call)).toList(),
				trial.answeredByAll(passed.stream().map(FasterGraph::call).toList()), madeUp);
	}

	private ExecutionBackend.Compiled compile(BackendPlan plan, Precision precision) {
		ExecutionBackend.Compiled made = plan.compile(precision, this.saved.context().sessionOptions().timeout());
		this.compiled.put(made, plan);
		return made;
	}

	private WeightCopies newCopies() {
		this.copies.add(new WeightCopies(this.saved));
		return this.copies.get(this.copies.size() - 1);
	}

	/**
	 * Runs a step for one back end. If it fails or gives up, the others still get their
	 * turn.
	 */
	private <T> Optional<T> attempt(ExecutionBackend backend, Supplier<T> step) {
		LoadPace.yieldToCalls();
		List<T> result = new ArrayList<>();
		failureOf(() -> {
			try {
				result.add(step.get());
			}
			catch (DroppedException dropped) {
				note(backend, dropped.reason);
			}
		}).ifPresent(reason -> note(backend, reason));
		return result.stream().findFirst();
	}

	private void note(ExecutionBackend backend, String reason) {
		this.notes.add("on " + Optimization.describe(backend.name()) + ", " + reason);
	}

	private static void drop(String reason) {
		throw new DroppedException(reason);
	}

	/** Returns the rows of the smallest embedding, so that made-up ids fit them all. */
	private static int idLimit(WorkingGraph graph) {
		return graph.inRunningOrder()
			.stream()
			.filter(node -> node.getOp().equals("GatherV2"))
			.flatMap(gather -> graph.constant(gather.getInput(0)).stream())
			.map(FrozenValue::shape)
			.filter(table -> table.numDimensions() > 1 && table.size() > 0)
			.mapToInt(table -> (int) Math.min(table.get(0), MAX_ID_LIMIT))
			.min()
			.orElse(SMALL_INTEGERS);
	}

	/** Ends one back end's attempt, with the reason for the report. */
	private static final class DroppedException extends RuntimeException {

		private static final long serialVersionUID = 1;

		private final String reason;

		DroppedException(String reason) {
			super(reason, null, false, false);
			this.reason = reason;
		}

	}

}
