package io.tensorflux.internal.optimize;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;

import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.spi.Precision;

/**
 * One back end's own copy of a frozen graph: rewritten, guarded and divided into regions.
 *
 * @param host runs the ops that the back end cannot
 */
record BackendPlan(ExecutionBackend backend, ExecutionBackend host, WorkingGraph graph, List<GraphRegion> regions) {

	/** Each region costs copies of its tensors, and may hold threads of its own. */
	private static final int MAX_GUEST_REGIONS = 4;

	/** Rewrites the graph in place. */
	static BackendPlan of(ExecutionBackend backend, ExecutionBackend host, WorkingGraph graph) {
		backend.rewriteBeforeGuards(graph);
		GuardPass.apply(graph);
		backend.rewriteAfterGuards(graph);
		graph.prune();
		return new BackendPlan(backend, host, graph, RegionPass.apply(graph, opsFor(backend, host, graph)));
	}

	private static Predicate<NodeDef> opsFor(ExecutionBackend backend, ExecutionBackend host, WorkingGraph graph) {
		Set<String> forHost = (backend.name() == host.name()) ? Set.of() : DecidingArithmetic.opsForTensorFlow(graph);
		return backend.canRun(graph).and(op -> !forHost.contains(op.getName()));
	}

	/**
	 * Returns why it is not worth compiling. Otherwise it takes the memory that it needs.
	 */
	Optional<String> obstacle() {
		List<GraphRegion> own = this.regions.stream().filter(GraphRegion::isGuest).toList();
		if (own.isEmpty()) {
			return Optional.of("it cannot run the products of this graph");
		}
		if (own.size() > MAX_GUEST_REGIONS) {
			return Optional
				.of("the ops %s would split its work into %s regions".formatted(opsLeftToHost(), own.size()));
		}
		for (GraphRegion region : this.regions) {
			for (String tensor : region.outputs()) {
				if (this.regions.size() > 1 && DType.find(this.graph.type(tensor)).isEmpty()) {
					return Optional
						.of("the result of '%s' cannot leave TensorFlow".formatted(GraphBody.producer(tensor)));
				}
			}
		}
		List<FrozenValue> weights = own.stream()
			.flatMap(region -> region.ops().stream().flatMap(op -> op.getInputList().stream()).distinct())
			.flatMap(input -> this.graph.constant(input).stream())
			.toList();
		return this.backend.obstacle(weights.stream().mapToLong(FrozenValue::bytes).sum())
			.or(() -> (!this.backend.copiesWeights() || weights.stream().allMatch(this.graph.weights::mayHandOver))
					? Optional.empty() : Optional.of("other signatures or functions hold its one copy of the weights"));
	}

	/** Returns the types of the ops that the back end cannot run. */
	Set<String> opsLeftToHost() {
		return this.regions.stream()
			.filter(region -> !region.isGuest())
			.flatMap(region -> region.ops().stream())
			.filter(opsFor(this.backend, this.host, this.graph).negate())
			// These stay only because of the values that they are given.
			.filter(op -> !OpTrait.REARRANGES.matches(op) && !op.getOp().equals("Const"))
			.map(NodeDef::getOp)
			.collect(Collectors.toCollection(TreeSet::new));
	}

	/**
	 * Folded constants alone gain nothing on the host, which folds the saved ones too.
	 */
	boolean mayBeFaster() {
		return this.backend.name() != this.host.name()
				|| this.graph.counts().keySet().stream().anyMatch(rewrite -> rewrite != Rewrite.FOLDED_CONSTANT);
	}

	ExecutionBackend.Compiled compile(Precision precision, Duration timeout) {
		if (this.regions.size() == 1) {
			return this.backend.compile(this.regions.get(0), precision);
		}
		List<StagedCall.Stage> stages = new ArrayList<>();
		StagedCall staged = new StagedCall(this.graph.arguments(), stages, List.copyOf(this.graph.outputs), timeout);
		try {
			for (GraphRegion region : this.regions) {
				stages.add(new StagedCall.Stage(
						region.isGuest() ? this.backend.compile(region, precision)
								: this.host.compile(region, Precision.FLOAT32),
						region.inputs(), region.outputs(), region.isGuest()));
			}
			return staged;
		}
		catch (RuntimeException | Error failure) {
			staged.close();
			throw failure;
		}
	}

}
