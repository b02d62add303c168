package io.tensorflux.internal.model;

import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.FunctionDefLibrary;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.SignatureDef;
import org.tensorflow.proto.TensorInfo;
import org.tensorflow.proto.TensorProto;

import io.tensorflux.TfException;
import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.internal.bounds.BoundedOp;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.FunctionDefs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.GraphEditor;
import io.tensorflux.internal.graph.OpCatalog;
import io.tensorflux.internal.graph.OpPlace;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.internal.graph.Port;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.graph.RunnablePass;
import io.tensorflux.internal.graph.UnreadWrites;

/**
 * A MetaGraph as it is handed to TensorFlow: with the signatures that can run, and
 * without the ops and functions that nothing reaches. TensorFlow would refuse the whole
 * graph for one op that it cannot run, and keeps several copies of each function.
 */
final class ServingGraph {

	/** Entries that Python stores among the signatures, but that are no functions. */
	static final String HIDDEN_PREFIX = "__saved_model_";

	final SortedMap<String, SignatureDef> runnable = new TreeMap<>();

	/** The ops that each runnable signature runs for their effects. */
	final Map<String, List<String>> targets = new TreeMap<>();

	final Map<String, TfException> unusable = new TreeMap<>();

	final Map<String, GraphBody> library;

	final GraphDef graph;

	/** The writes to variables that no signature ever reads. */
	final Set<OpPlace> unreadWrites;

	/**
	 * The ops that free, once they are restored, the variables that nothing else uses.
	 */
	final List<String> discards;

	private final GraphEditor editor;

	ServingGraph(MetaGraphDef definition, Initialisation initialisation, Set<String> deviceTypes) {
		this.editor = new GraphEditor(definition.getGraphDef().getNodeList());
		this.library = FunctionDefs.library(definition.getGraphDef());
		RunnablePass pass = new RunnablePass(this.library, deviceTypes);
		for (Initialisation.Step step : initialisation.steps()) {
			pass.check(between(List.copyOf(step.feeds().keySet()), step.ops()));
		}
		Set<String> kept = new HashSet<>();
		keep(between(List.of(), initialisation.roots().toList()), kept);
		new TreeMap<>(definition.getSignatureDefMap()).forEach((name, stored) -> {
			if (name.startsWith(HIDDEN_PREFIX)) {
				return;
			}
			try {
				SignatureDef signature = withoutFetchedFeeds(stored);
				List<String> effects = (signature.getOutputsCount() > 0) ? List.of()
						: List.of(SignatureEffects.call(definition, name).orElseGet(this::nothing));
				signature.getDefaultsMap()
					.forEach((input, value) -> addDefault(
							signature.getInputsOrDefault(input, TensorInfo.getDefaultInstance()), value));
				List<String> feeds = TensorBinding.tensorNames(signature.getInputsMap().values());
				List<String> ends = Stream
					.concat(TensorBinding.tensorNames(signature.getOutputsMap().values()).stream(), effects.stream())
					.toList();
				pass.check(between(feeds, ends));
				keep(between(List.of(), Stream.concat(feeds.stream(), ends.stream()).toList()), kept);
				this.targets.put(name, effects);
				this.runnable.put(name, signature);
			}
			catch (TfException reason) {
				this.unusable.put(name, reason);
			}
		});
		this.discards = initialisation.restores() ? discardUnused(initialisation.steps()) : List.of();
		kept.addAll(this.discards);
		List<NodeDef> nodes = this.editor.nodes()
			.values()
			.stream()
			.filter(node -> kept.contains(node.getName()))
			.map(node -> colocatedWithin(node, kept))
			.toList();
		this.graph = definition.getGraphDef()
			.toBuilder()
			.clearNode()
			.addAllNode(nodes)
			.setLibrary(calledBy(nodes, definition.getGraphDef().getLibrary()))
			.build();
		this.unreadWrites = UnreadWrites.find(new Program(allSignatures(), this.library));
	}

	/** Returns one body that runs all signatures, also those without outputs. */
	GraphBody allSignatures() {
		List<String> outputs = this.runnable.values()
			.stream()
			.flatMap(signature -> TensorBinding.tensorNames(signature.getOutputsMap().values()).stream())
			.toList();
		List<String> effects = this.targets.values().stream().flatMap(List::stream).toList();
		return new GraphBody(List.of(), this.editor.body().nodes(), outputs, effects, Map.of()).pruned();
	}

	/**
	 * Returns what calls can run. A signature may feed the result of a constant or of a
	 * shape, so that tells nothing about its value.
	 */
	Program called() {
		Set<String> fed = this.runnable.values()
			.stream()
			.flatMap(signature -> TensorBinding.tensorNames(signature.getInputsMap().values()).stream())
			.map(GraphBody::producer)
			.collect(Collectors.toSet());
		return new Program(
				allSignatures().mapNodes(node -> (fed.contains(node.getName()) && !BoundedOp.hasRule(node.getOp())
						&& node.getAttrMap().values().stream().allMatch(value -> Attrs.functions(value).isEmpty()))
								? node.toBuilder().setOp("Placeholder").build() : node),
				this.library);
	}

	/**
	 * Returns the inputs that TensorFlow can do without, because the graph holds a value
	 * for them.
	 */
	Set<String> optionalInputs(SignatureDef signature) {
		Set<String> optional = new TreeSet<>();
		signature.getInputsMap().forEach((name, info) -> {
			if (info.hasName() && this.editor.node(info.getName()).getOp().equals("PlaceholderWithDefault")) {
				List<String> others = TensorBinding.tensorNames(
						signature.getInputsMap().values().stream().filter(other -> !other.equals(info)).toList());
				if (RunnablePass.unfedPlaceholder(between(others, List.of(info.getName()))).isEmpty()) {
					optional.add(name);
				}
			}
		});
		return optional;
	}

	/**
	 * A checkpoint also holds an optimiser's state, and Keras 3 exports each weight
	 * twice. Several ops may stand for one variable, so they are told by their shared
	 * name.
	 */
	private List<String> discardUnused(List<Initialisation.Step> steps) {
		List<String> restoring = steps.get(0).ops();
		Stream<GraphBody> tables = steps.stream().skip(1).map(step -> between(List.of(), step.ops()));
		Set<String> used = Stream.concat(Stream.of(allSignatures()), tables)
			.flatMap(body -> new Program(body, this.library).reachableNodes())
			.filter(OpTrait.VARIABLE::matches)
			.map(Attrs::sharedName)
			.collect(Collectors.toSet());
		return between(List.of(), restoring).nodes()
			.stream()
			.filter(node -> node.getOp().equals("VarHandleOp") && !used.contains(Attrs.sharedName(node)))
			.map(variable -> GraphBody
				.producer(this.editor.add(variable.getName() + "/tensorflux_discard", "DestroyResourceOp",
						Attrs.map("ignore_lookup_error", true), variable.getName(), "^" + restoring.get(0))))
			.toList();
	}

	/**
	 * TensorFlow may also call a function that no op names: a gradient, or another
	 * implementation of the same interface. A library with either is left whole.
	 */
	private FunctionDefLibrary calledBy(List<NodeDef> nodes, FunctionDefLibrary stored) {
		if (stored.getGradientCount() > 0
				|| stored.getFunctionList().stream().anyMatch(function -> function.containsAttr("api_implements"))) {
			return stored;
		}
		Set<String> called = new Program(GraphBody.of(nodes, List.of()), this.library).reachableFunctions().keySet();
		return FunctionDefLibrary.newBuilder()
			.addAllFunction(stored.getFunctionList()
				.stream()
				.filter(function -> called.contains(function.getSignature().getName()))
				.toList())
			.build();
	}

	private GraphBody between(List<String> feeds, List<String> fetches) {
		// No pass that runs here reads the types of the feeds.
		return GraphBody.between(this.editor.nodes().values(), feeds,
				Collections.nCopies(feeds.size(), DataType.DT_INVALID), fetches);
	}

	private static void keep(GraphBody body, Set<String> kept) {
		body.nodes().forEach(node -> kept.add(node.getName()));
	}

	/**
	 * A session refuses to fetch what it is fed, so such an output is read through an
	 * identity.
	 */
	private SignatureDef withoutFetchedFeeds(SignatureDef stored) {
		List<String> feeds = TensorBinding.tensorNames(stored.getInputsMap().values())
			.stream()
			.map(GraphBody::canonical)
			.toList();
		if (new HashSet<>(feeds).size() < feeds.size()) {
			throw new UnsupportedSignatureException("Two of its inputs are one tensor.",
					"Export it with one name for each input.");
		}
		SignatureDef.Builder signature = stored.toBuilder();
		stored.getOutputsMap()
			.forEach((name, info) -> signature.putOutputs(name, TensorBinding.renamed(info,
					tensor -> feeds.contains(GraphBody.canonical(tensor)) ? identity(tensor) : tensor)));
		return signature.build();
	}

	/** A session refuses a call that neither fetches nor runs anything. */
	private String nothing() {
		return GraphBody.producer(this.editor.add("tensorflux_nothing", "NoOp", Map.of()));
	}

	private String identity(String tensor) {
		Port port = Port.parse(tensor);
		List<DataType> types = OpCatalog.outputTypes(this.editor.node(tensor));
		return (port.index() >= types.size()) ? tensor : this.editor.add(port.op() + "/passed_through_" + port.index(),
				"Identity", Attrs.map("T", types.get(port.index())), tensor);
	}

	/**
	 * TF 2 keeps the default of a function's parameter in the signature. It moves into
	 * the graph, where TF 1 has it.
	 */
	private void addDefault(TensorInfo input, TensorProto value) {
		NodeDef placeholder = input.hasName() ? this.editor.nodes().get(GraphBody.producer(input.getName())) : null;
		if (placeholder != null && placeholder.getOp().equals("Placeholder")) {
			String constant = this.editor.add(placeholder.getName() + "/default_value", "Const",
					Attrs.map("dtype", value.getDtype(), "value", AttrValue.newBuilder().setTensor(value).build()));
			AttrValue shape = Attrs.get(placeholder, "shape");
			this.editor.edit(placeholder,
					node -> node.setOp("PlaceholderWithDefault").addInput(constant).putAttr("shape", shape));
		}
	}

	/** An op may ask to be placed beside one that has been dropped. */
	private static NodeDef colocatedWithin(NodeDef node, Set<String> kept) {
		if (!node.containsAttr("_class")) {
			return node;
		}
		List<String> places = Attrs.texts(node, "_class")
			.stream()
			.filter(place -> kept.contains(place.replace("loc:@", "")))
			.toList();
		return (places.isEmpty() ? node.toBuilder().removeAttr("_class")
				: node.toBuilder().putAttr("_class", Attrs.of(places)))
			.build();
	}

}
