package io.tensorflux.internal.optimize;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.Backend;
import io.tensorflux.ClosedException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.internal.graph.Effects;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.optimize.OptimizedCall.FasterGraph;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.Optimization;
import io.tensorflux.spi.OptimizeOptions;
import io.tensorflux.spi.Precision;
import io.tensorflux.support.AnswerComparison;

/**
 * Freezes and rewrites a saved graph, has each back end compile the result, and keeps the
 * fastest that passes its {@link GraphTrial}.
 */
public final class GraphOptimizer {

	/** A graph counts as slower below this speed-up. Closer times differ by chance. */
	private static final double SLOWER = 0.9;

	/** Made-up ids stay below this, in case a graph uses them as sizes. */
	private static final int MAX_ID_LIMIT = 1024;

	/** The limit of made-up integers in a graph that has no embedding. */
	private static final int SMALL_INTEGERS = 10;

	private final FunctionId id;

	private final SavedGraph saved;

	private final Program program;

	private final List<? extends CapturedState> resources;

	private final DeclaredArguments arguments;

	private final List<String> notes = new ArrayList<>();

	/** What the back ends have compiled. All but the best are closed at the end. */
	private final List<ExecutionBackend.Compiled> compiled = new ArrayList<>();

	private @Nullable FasterGraph best;

	private Map<String, Integer> rewrites = Map.of();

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
		Effects effects = Effects.of(program);
		if (program.reachableNodes().noneMatch(OpTrait.REWRITABLE_PRODUCT::matches)) {
			return Optional.of("it has no matrix product or convolution");
		}
		if (context.devices().stream().anyMatch(device -> !device.type().equals("CPU"))) {
			return Optional.of("the rewrites are for CPUs, and it may run on a GPU");
		}
		if (effects.usesXla() || context.sessionOptions().xla() || Effects.isCompiled(program.main().attributes())) {
			return Optional.of("XLA compiles it");
		}
		if (program.main().hasOldControlFlow()) {
			return Optional.of("it has a branch or loop in the style of TensorFlow 1");
		}
		return effects.stateWriter().map(op -> "its op " + op + " changes state or draws random numbers");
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
		catch (RuntimeException | OutOfMemoryError | StackOverflowError failure) {
			return Optional.of("the rewrite was dropped, since it failed: "
					+ ((failure instanceof TfException known) ? known.problem() : failure));
		}
	}

	/**
	 * Returns the best call. It throws {@link ModelLoadException} if bfloat16 was asked
	 * for and would be used, but moves answers beyond the tolerance.
	 * @param samples arguments to compare on, beside those that it makes up
	 */
	public OptimizedCall optimize(List<List<Tensor>> samples, OptimizeOptions options) {
		WeightCopies weights = new WeightCopies(this.saved);
		try (weights) {
			failureOf(() -> this.best = findBest(samples, options, weights)).ifPresent(this.notes::add);
		}
		finally {
			if (this.best == null) {
				weights.refund();
			}
			else {
				this.compiled.remove(this.best.compiled());
				this.saved.onFree(this.best.compiled()::close);
				this.saved.onFree(weights::refund);
			}
			this.compiled.forEach(ExecutionBackend.Compiled::close);
		}
		FasterGraph kept = this.best;
		if (kept == null) {
			return OptimizedCall.none(this.id, this.saved.call(), this.notes.toArray(String[]::new));
		}
		return new OptimizedCall(this.id, this.saved.call(), kept, new Optimization(true, this.rewrites,
				kept.precision(), kept.speedUp(), kept.deviation(), List.copyOf(this.notes)));
	}

	private @Nullable FasterGraph findBest(List<List<Tensor>> samples, OptimizeOptions options, WeightCopies weights) {
		WorkingGraph graph = FreezePass.apply(this.program.main(), this.resources, weights);
		Optional<String> offset = MagnitudeBounds.findLargeOffset(graph).map(NodeDef::getName);
		if (offset.isPresent()) {
			return dropped("its op '%s' adds a large offset, near which any change in rounding would be magnified",
					offset.get());
		}
		SequenceProductPass.apply(graph);
		GuardPass.apply(graph);
		LayerPass.apply(graph);
		FrozenGraph rewritten = graph.finish(this.program.library());
		this.rewrites = rewritten.countsByLabel();
		if (!rewritten.mayBeFaster() && options.precision() == Precision.FLOAT32) {
			return dropped("no rewrite applies to it");
		}
		Set<String> ops = this.program.reachableNodes().map(NodeDef::getOp).collect(Collectors.toSet());
		TrialInputs madeUp = new TrialInputs(this.arguments.specs(), ops, idLimit(graph));
		GraphTrial trial = GraphTrial.of(this.saved.call(), this.arguments, samples, madeUp);
		if (trial == null) {
			return dropped("it has no samples and answers no made-up input, so a faster graph could not be checked");
		}
		Backend wanted = Objects.requireNonNullElse(options.backend(), this.saved.context().sessionOptions().backend());
		boolean measures = wanted == Backend.AUTO;
		List<FasterGraph> passed = new ArrayList<>();
		for (ExecutionBackend backend : this.saved.backends()) {
			if ((measures || backend.name() == wanted) && takesAll(backend, rewritten)) {
				FasterGraph exact = rewritten.mayBeFaster() ? inFloat32(backend, rewritten, trial,
						Math.min(OptimizeOptions.ROUNDING, options.tolerance()), measures) : null;
				FasterGraph narrow = (options.precision() == Precision.BFLOAT16)
						? inBfloat16(backend, rewritten, trial, exact, options.tolerance(), measures) : null;
				Optional.ofNullable((narrow != null) ? narrow : exact).ifPresent(passed::add);
			}
		}
		return passed.stream().max(Comparator.comparingDouble(FasterGraph::speedUp)).orElse(null);
	}

	private boolean takesAll(ExecutionBackend backend, FrozenGraph graph) {
		Stream<NodeDef> ops = graph.program().reachableNodes();
		Optional<NodeDef> refused = ops.filter(op -> !backend.canRun(op, graph)).findFirst();
		refused.ifPresent(op -> this.notes.add("the back end " + backend.name() + " cannot run its op " + op.getOp()));
		return refused.isEmpty();
	}

	private @Nullable FasterGraph inFloat32(ExecutionBackend backend, FrozenGraph rewritten, GraphTrial trial,
			double limit, boolean measures) {
		AnswerComparison comparison = trial.elementByElement();
		double magnified = trial.magnifiedRounding(comparison);
		if (magnified > LiveAudit.TIMES_THE_TRIALS_LIMIT * OptimizeOptions.ROUNDING) {
			return dropped("it magnifies rounding, so that the last bits of an input moved an answer by %.1e",
					magnified);
		}
		ExecutionBackend.Compiled own = compile(backend, rewritten, Precision.FLOAT32);
		GraphTrial.Result result = trial.run(own.call());
		if (!result.takesOrdinaryCalls()) {
			return dropped("most inputs give it empty tensors or values that are not finite, "
					+ "which only the saved graph takes");
		}
		double deviation = result.deviation(comparison);
		if (deviation > limit) {
			return dropped("the rewrite was dropped, since it moved an answer by %.1e", deviation);
		}
		double speedUp = GraphTrial.speedUp(this.saved.call(), own.call(), result.firstArguments());
		if (measures && speedUp < SLOWER) {
			return dropped("the rewrite was dropped, since it was slower, at %.2fx", speedUp);
		}
		return new FasterGraph(own, this.arguments, new LiveAudit(this.saved, comparison, limit), Precision.FLOAT32,
				speedUp, deviation);
	}

	private @Nullable FasterGraph inBfloat16(ExecutionBackend backend, FrozenGraph rewritten, GraphTrial trial,
			@Nullable FasterGraph exact, double tolerance, boolean measures) {
		ExecutionBackend.Compiled own = compile(backend, rewritten, Precision.BFLOAT16);
		GraphTrial.Result result = trial.run(own.call());
		if (!result.takesOrdinaryCalls()) {
			return dropped("bfloat16 is not used, since most inputs fail in it");
		}
		Optional<String> notConverted = own.whyNotInPrecision(result.firstArguments());
		if (notConverted.isPresent()) {
			return dropped("bfloat16 is not used, since %s", notConverted.get());
		}
		double gain = GraphTrial.speedUp((exact != null) ? exact.compiled().call() : this.saved.call(), own.call(),
				result.firstArguments());
		if (measures && gain <= 1) {
			return dropped("bfloat16 is not used, since it was no faster, at %.2fx of float32", gain);
		}
		double deviation = result.deviationOfOrdinaryCalls(AnswerComparison.byLargestValue(true));
		if (deviation > tolerance) {
			throw new ModelLoadException(StatusCode.FAILED_PRECONDITION,
					String.format(Locale.ROOT,
							"In bfloat16 its answers move by %.1e of their largest value, and its tolerance is %.1e.",
							deviation, tolerance),
					"Raise the model's tolerance if that is acceptable, or set its optimize.precision to float32.",
					null);
		}
		// One call cannot show whether more classes change than the user accepts.
		LiveAudit audit = new LiveAudit(this.saved, AnswerComparison.byLargestValue(false), tolerance);
		return new FasterGraph(own, this.arguments, audit, Precision.BFLOAT16,
				gain * ((exact != null) ? exact.speedUp() : 1), deviation);
	}

	private ExecutionBackend.Compiled compile(ExecutionBackend backend, FrozenGraph graph, Precision precision) {
		ExecutionBackend.Compiled made = backend.compile(graph, precision);
		this.compiled.add(made);
		return made;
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

	@SuppressWarnings("AnnotateFormatMethod")
	private @Nullable FasterGraph dropped(String reason, Object... figures) {
		this.notes.add(String.format(Locale.ROOT, reason, figures));
		return null;
	}

}
