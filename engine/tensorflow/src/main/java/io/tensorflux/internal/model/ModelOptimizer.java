package io.tensorflux.internal.model;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.internal.capi.NativeMemory;
import io.tensorflux.internal.graph.FunctionDefs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.model.ImportableProgram.Kind;
import io.tensorflux.internal.model.ImportableProgram.State;
import io.tensorflux.internal.optimize.ExecutionBackend;
import io.tensorflux.internal.optimize.GraphOptimizer;
import io.tensorflux.internal.optimize.OptimizedCall;
import io.tensorflux.internal.session.ModelPart;
import io.tensorflux.internal.session.SessionGraph;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.internal.support.Shapes;
import io.tensorflux.spi.Optimization;
import io.tensorflux.spi.OptimizeOptions;

/**
 * Optimises the signatures of one model. Those that are the same graph under two names,
 * as Keras exports them, are optimised once. The samples are listed by the name of their
 * signature.
 */
record ModelOptimizer(LoadedModel model, Map<String, List<Tensors>> samples, OptimizeOptions options) {

	/** The caller holds the model's session. */
	void optimize(Collection<SignatureFunction> signatures) {
		this.model.parts.budget.setOptions(this.options);
		if (!Objects.requireNonNullElse(this.options.enabled(), this.model.session.runtime().options().optimize())) {
			signatures.forEach(signature -> signature.keepAsSaved("optimize.enabled is false"));
			return;
		}
		List<SignatureFunction> candidates = signatures.stream().filter(signature -> signature.mayBeRewritten).toList();
		if (!candidates.isEmpty()) {
			// The optimiser's parts are its own, since some of them are copies that no
			// graph keeps.
			try (ModelParts parts = new ModelParts(this.model.session, this.model.folder(), this.model.parts.budget)) {
				orKeepAsSaved(candidates, () -> groups(candidates)
					.forEach(group -> orKeepAsSaved(group.signatures(), () -> optimize(group, parts))));
			}
			this.model.parts.budget.renew();
			NativeMemory.trim();
		}
	}

	/** No failure of the optimiser may refuse a model. */
	private static void orKeepAsSaved(List<SignatureFunction> signatures, Runnable step) {
		GraphOptimizer.failureOf(step)
			.ifPresent(reason -> signatures.forEach(signature -> signature.keepAsSaved(reason)));
	}

	private List<Group> groups(List<SignatureFunction> candidates) {
		GraphDef graph = this.model.graphDef();
		Map<String, GraphBody> library = FunctionDefs.library(graph);
		Map<List<Object>, Group> groups = new LinkedHashMap<>();
		for (SignatureFunction signature : candidates) {
			ImportableProgram importable = ImportableProgram
				.of(SignatureFunction.read(this.model, signature.bindings, graph, library));
			groups.computeIfAbsent(importable.structure(), key -> new Group(importable, new ArrayList<>()))
				.signatures()
				.add(signature);
		}
		// The default signature is the first to get memory for copies of weights.
		return groups.values()
			.stream()
			.sorted(Comparator.comparing(group -> group.signatures()
				.stream()
				.noneMatch(signature -> signature.name().equals(ModelVersion.DEFAULT_SIGNATURE))))
			.toList();
	}

	private void optimize(Group group, ModelParts parts) {
		List<List<Tensor>> rows = group.signatures()
			.stream()
			.flatMap(signature -> this.samples.getOrDefault(signature.name(), List.of())
				.stream()
				.flatMap(sample -> signature.feeds(sample).stream()))
			.toList();
		SignatureFunction first = group.signatures().get(0);
		List<ExecutionBackend> backends = SessionGraph.backendsOf(this.model.session,
				this.model.parts.budget.someCopies.tryTake(copiedBytes(group)) ? Optional.empty()
						: Optional.of("its constants or embeddings cannot be shared, and are too large to copy"));
		Optional<String> obstacle = obstacle(group).or(() -> obstacleOfAll(backends))
			.or(() -> (rows.isEmpty() && !first.isDense)
					? Optional.of("it has ragged or sparse tensors, and no samples to check a rewritten graph on")
					: Optional.empty());
		if (obstacle.isPresent()) {
			group.signatures().forEach(signature -> signature.keepAsSaved(obstacle.get()));
			return;
		}
		List<ModelPart> state = parts.of(group.importable().state(), this.model.writtenState());
		OptimizedCall best = new GraphOptimizer(first.id(),
				new SessionGraph(this.model.session, first.original, backends), group.importable().program(),
				List.copyOf(state))
			.optimize(rows, this.options);
		group.signatures().forEach(signature -> signature.use(best));
	}

	/**
	 * A rewritten graph has a session of its own, so it can use only state that is
	 * constant and cheap to share.
	 */
	private Optional<String> obstacle(Group group) {
		for (State state : group.importable().state()) {
			if (state.kind() == Kind.OTHER) {
				return Optional.of("it keeps state in the op " + state.node().getOp());
			}
			if (state.kind() != Kind.CONSTANT && this.model.writtenState().contains(state.key())) {
				return Optional.of("another signature changes its '" + state.name() + "'");
			}
			if (state.kind() == Kind.TABLE && this.model.parts.readTables("LookupTableSize", List.of(state))
				.get(0)
				.toLong() > ModelParts.SMALL_TABLE) {
				return Optional.of("its table '" + state.name() + "' is too large to copy");
			}
		}
		return Optional.empty();
	}

	/** This is asked before the weights are read, which may already copy some. */
	private Optional<String> obstacleOfAll(List<ExecutionBackend> backends) {
		long weightBytes = ModelFolders.weightBytes(this.model.folder());
		List<String> reasons = new ArrayList<>();
		for (ExecutionBackend backend : backends) {
			Optional<String> reason = backend.obstacle(weightBytes);
			if (reason.isEmpty()) {
				return reason;
			}
			reasons.add("on " + Optimization.describe(backend.name()) + ", " + reason.get());
		}
		return Optional.of(String.join("; ", reasons));
	}

	/**
	 * Large constants are copied out of the graph. TensorFlow also copies a variable that
	 * it gathers from, if its memory is shared.
	 */
	private static long copiedBytes(Group group) {
		Map<String, NodeDef> nodes = GraphBody.byName(group.importable().program().main().nodes());
		Set<String> gathered = group.signatures().get(0).opTypes().contains("ResourceGather") ? nodes.values()
			.stream()
			.filter(node -> node.getOp().equals("ResourceGather"))
			.map(node -> GraphBody.producer(GraphBody.source(nodes, node.getInput(0))))
			.collect(Collectors.toSet()) : Set.of();
		return group.importable().state().stream().mapToLong(state -> {
			NodeDef node = state.node();
			if (state.kind() == Kind.CONSTANT) {
				return node.getSerializedSize();
			}
			return gathered.contains(node.getName())
					? Math.max(0, Shapes.fromProto(node.getAttrOrThrow("shape").getShape()).size()) * Float.BYTES : 0;
		}).sum();
	}

	private record Group(ImportableProgram importable, List<SignatureFunction> signatures) {
	}

}
