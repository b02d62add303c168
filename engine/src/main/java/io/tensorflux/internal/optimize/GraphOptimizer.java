package io.tensorflux.internal.optimize;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.ClosedException;
import io.tensorflux.DType;
import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfException;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.capi.SessionCall;
import io.tensorflux.internal.graph.Effects;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.InliningPass;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.state.OwnSession;
import io.tensorflux.internal.trace.Resource;
import io.tensorflux.spi.Optimization;
import io.tensorflux.spi.OptimizeOptions;
import io.tensorflux.spi.Precision;

/**
 * Finds the fastest graph that answers as a given one does. It tries oneDNN's kernels and
 * then TensorFlow's own. Each attempt gets a session of its own, so that one that is
 * dropped leaves nothing behind.
 */
public final class GraphOptimizer {

	/** Without one of these, a graph has nothing that the passes would speed up. */
	private static final Set<String> PRODUCTS = Set.of("MatMul", "BatchMatMulV2", "Einsum", "Conv2D",
			"DepthwiseConv2dNative");

	/** Times that are closer than this differ by chance. */
	private static final double SLOWER = 0.9;

	private final NativeSession session;

	private final SessionCall original;

	private final Program program;

	private final List<Resource> resources;

	private final List<TensorSpec> arguments;

	private final List<String> notes = new ArrayList<>();

	/**
	 * The caller holds the session, and the models that the resources belong to.
	 * @param session where the original runs. The result lives as long as this does.
	 * @param program the original without calls. It takes the arguments and then the
	 * resources, none of which ever changes.
	 */
	public GraphOptimizer(NativeSession session, SessionCall original, Program program, List<Resource> resources) {
		this.session = session;
		this.original = original;
		this.program = program;
		this.resources = resources;
		GraphBody main = program.main();
		Map<String, NodeDef> nodes = GraphBody.byName(main.nodes());
		this.arguments = main.inputs()
			.subList(0, main.inputs().size() - resources.size())
			.stream()
			.map(name -> GraphBody.find(nodes, name))
			.map(node -> new TensorSpec(node.getName(), DType.find(node.getAttrOrThrow("dtype").getType()).orElse(null),
					GraphBody.shape(node, 0)))
			.toList();
	}

	/**
	 * Returns why a program is not worth rewriting or cannot be, if that is plain from
	 * its ops.
	 */
	public static Optional<String> obstacle(NativeRuntime runtime, Program program) {
		Effects effects = Effects.of(program);
		if (program.reachableNodes().map(NodeDef::getOp).noneMatch(PRODUCTS::contains)) {
			return Optional.of("it has no matrix product or convolution");
		}
		if (runtime.devices().stream().anyMatch(device -> !device.type().equals("CPU"))) {
			return Optional.of("the rewrites are for CPUs, and it may run on a GPU");
		}
		if (effects.usesXla() || runtime.options().xla() || Effects.isCompiled(program.main().attributes())) {
			return Optional.of("XLA compiles it");
		}
		if (InliningPass.hasOldControlFlow(program.main())) {
			return Optional.of("it has a branch or loop in the style of TensorFlow 1");
		}
		return effects.stateWriter().map(op -> "its op " + op + " changes state or draws random numbers");
	}

	/**
	 * Returns the best call. It throws {@link ModelLoadException} if bfloat16 was asked
	 * for and would be used, but moves answers beyond the tolerance.
	 * @param samples arguments to compare on. Without any, it makes some up.
	 */
	public OptimizedCall optimize(List<List<Tensor>> samples, OptimizeOptions options) {
		Set<String> ops = this.program.reachableNodes().map(NodeDef::getOp).collect(Collectors.toSet());
		Trial trial = Trial.of(this.original, new OptimizedCall.Limits(this.arguments, true), samples, ops)
			.orElse(null);
		if (trial == null) {
			return OptimizedCall.none(this.original,
					"it has no samples and answers no made-up row, so a rewritten graph could not be checked");
		}
		Attempt best = bestExact(trial, Math.min(OptimizeOptions.ROUNDING, options.tolerance()));
		if (options.precision() == Precision.BFLOAT16) {
			best = bfloat16IfFaster(trial, best, options.tolerance());
		}
		if (best == null) {
			return OptimizedCall.none(this.original, this.notes.toArray(String[]::new));
		}
		return new OptimizedCall(this.original, best.own.call(),
				new OptimizedCall.Limits(this.arguments, best.mayHideNan),
				new Optimization(best.rewrites,
						(best.kernels == Kernels.ONEDNN_BFLOAT16) ? Precision.BFLOAT16 : Precision.FLOAT32,
						best.speedUp, best.deviation, List.copyOf(this.notes)));
	}

	private @Nullable Attempt bestExact(Trial trial, double tolerance) {
		for (Kernels kernels : Kernels.hasOneDnn() ? List.of(Kernels.ONEDNN, Kernels.PORTABLE)
				: List.of(Kernels.PORTABLE)) {
			Attempt attempt = attempt(kernels, trial, this.original);
			if (attempt == null) {
				continue;
			}
			if (attempt.deviation <= tolerance && attempt.speedUp >= SLOWER && !attempt.rewrites.isEmpty()) {
				return attempt;
			}
			attempt.own.session().discard();
			if (attempt.rewrites.isEmpty()) {
				this.notes.add("no rewrite applies to it");
			}
			else if (attempt.deviation > tolerance) {
				this.notes.add(String.format(Locale.ROOT, "the rewrite%s was dropped, since it moved an answer by %.1e",
						attempt.usesOneDnn ? " for oneDNN" : "", attempt.deviation));
			}
			else {
				this.notes.add(String.format(Locale.ROOT, "the rewrite%s was dropped, since it was slower, at %.2fx",
						attempt.usesOneDnn ? " for oneDNN" : "", attempt.speedUp));
			}
			if (!attempt.usesOneDnn) {
				// The next attempt would be the same graph.
				break;
			}
		}
		return null;
	}

	private @Nullable Attempt bfloat16IfFaster(Trial trial, @Nullable Attempt exact, double tolerance) {
		if (!Kernels.hasBfloat16()) {
			this.notes.add("bfloat16 is not used, since this processor has no instructions for it");
			return exact;
		}
		Attempt narrow = attempt(Kernels.ONEDNN_BFLOAT16, trial, (exact != null) ? exact.own.call() : this.original);
		if (narrow == null) {
			return exact;
		}
		if (narrow.speedUp <= 1 || !narrow.usesOneDnn) {
			narrow.own.session().discard();
			this.notes.add(String.format(Locale.ROOT,
					"bfloat16 is not used, since it was no faster, at %.2fx of float32", narrow.speedUp));
			return exact;
		}
		if (narrow.deviation > tolerance) {
			throw new ModelLoadException(StatusCode.FAILED_PRECONDITION,
					String.format(Locale.ROOT,
							"In bfloat16 its answers move by %.1e of their largest value, and its tolerance is %.1e.",
							narrow.deviation, tolerance),
					"Raise the model's tolerance if that is acceptable, or set its optimize.precision to float32.",
					null);
		}
		if (exact != null) {
			exact.own.session().discard();
		}
		return new Attempt(narrow.kernels, narrow.own, narrow.rewrites, true, narrow.mayHideNan, narrow.deviation,
				narrow.speedUp * ((exact != null) ? exact.speedUp : 1));
	}

	/**
	 * Rewrites the graph and measures it beside a rival. A failure is only noted, since
	 * the original still works.
	 */
	private @Nullable Attempt attempt(Kernels kernels, Trial trial, SessionCall rival) {
		NativeSession child = this.session.newChild();
		try (Weights weights = new Weights(this.session.runtime())) {
			child.onFree(weights::refund);
			RewrittenProgram rewritten = rewrite(kernels, weights);
			OwnSession own = OwnSession.fill(child, rewritten.program(), rewritten.resources());
			double deviation = trial.deviation(own.call());
			return new Attempt(kernels, own, rewritten.countsByLabel(), rewritten.usesOneDnn(), rewritten.mayHideNan(),
					deviation, trial.speedUp(rival, own.call()));
		}
		catch (RuntimeException failure) {
			child.discard();
			if (failure instanceof ClosedException) {
				throw failure;
			}
			this.notes.add(String.format(Locale.ROOT, "the rewrite for %s was dropped, since it failed: %s",
					kernels.description, (failure instanceof TfException known) ? known.problem() : failure));
			return null;
		}
	}

	private RewrittenProgram rewrite(Kernels kernels, Weights weights) {
		WorkingGraph graph = FreezePass.apply(this.program.main(), this.resources, weights);
		SequenceProductPass.apply(graph, weights);
		LayerPass.apply(graph, weights, kernels);
		if (kernels != Kernels.PORTABLE) {
			OneDnnPass.apply(graph);
		}
		if (kernels == Kernels.ONEDNN_BFLOAT16) {
			CastPass.apply(graph);
		}
		return graph.finish(this.program.library());
	}

	/** A rewritten graph in its session, and how it did. */
	private record Attempt(Kernels kernels, OwnSession own, Map<String, Integer> rewrites, boolean usesOneDnn,
			boolean mayHideNan, double deviation, double speedUp) {
	}

}
