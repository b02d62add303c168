package io.tensorflux.internal.model;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.apache.commons.codec.digest.DigestUtils;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.OpDef;
import org.tensorflow.proto.TensorProto;

import io.tensorflux.DType;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.GraphEditor;
import io.tensorflux.internal.graph.InliningPass;
import io.tensorflux.internal.graph.OpCatalog;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.internal.graph.Port;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.graph.RowReadsPass;
import io.tensorflux.internal.graph.WrittenState;
import io.tensorflux.internal.support.Shapes;

/**
 * A signature in the form that a trace has: with its calls inlined, and with its state as
 * further arguments. Large constants count as state, so that no trace holds a copy of
 * them.
 *
 * @param program takes the signature's inputs, and then one argument for each piece of
 * state
 * @param state the ops that those arguments stand for
 */
public record ImportableProgram(Program program, List<State> state) {

	public static ImportableProgram of(Program signature) {
		Program inlined = RowReadsPass.apply(InliningPass.apply(signature));
		GraphBody main = inlined.main();
		Set<String> inSession = GraphBody.byName(signature.main().nodes()).keySet();
		Set<String> written = WrittenState.of(inlined).stream().map(NodeDef::getName).collect(Collectors.toSet());
		GraphEditor editor = new GraphEditor(main);
		List<State> state = new ArrayList<>();
		for (NodeDef node : main.nodes()) {
			Optional<Kind> kind = kind(node);
			if (kind.isEmpty()) {
				editor.put(inCurrentForm(node));
				continue;
			}
			List<NodeDef> ops = (node.getInputCount() == 0) ? List.of(node)
					: GraphBody.of(main.nodes(), List.of(node.getName())).pruned().nodes();
			state.add(new State(kind.get(), node, ops, inSession.contains(node.getName()),
					written.contains(node.getName())));
			editor.inputs.add(replaceByArgument(editor, node, kind.get()));
		}
		return new ImportableProgram(new Program(editor.prune(), inlined.reachableFunctions()), state);
	}

	/**
	 * Returns a key that is equal for signatures that differ only in their ops' names.
	 */
	List<Object> structure() {
		GraphBody main = this.program.main();
		Map<String, NodeDef> nodes = GraphBody.byName(main.nodes());
		int argumentCount = main.inputs().size() - this.state.size();
		List<String> order = new ArrayList<>();
		Map<String, Integer> numbers = new HashMap<>();
		UnaryOperator<String> numbered = input -> numbers.computeIfAbsent(GraphBody.producer(input), name -> {
			order.add(name);
			return order.size();
		}) + (input.startsWith("^") ? "^" : ":" + Port.parse(input).index());
		List<Object> structure = new ArrayList<>();
		Stream.of(main.inputs().subList(0, argumentCount), main.outputs(), main.targets())
			.forEach(names -> structure.add(names.stream().map(numbered).toList()));
		for (int i = 0; i < order.size(); i++) {
			NodeDef node = GraphBody.find(nodes, order.get(i));
			structure
				.add(List.of(node.getOp(), node.getAttrMap(), node.getInputList().stream().map(numbered).toList()));
		}
		structure.add(IntStream.range(0, this.state.size())
			.mapToObj(i -> numbers.get(main.inputs().get(argumentCount + i)) + " " + this.state.get(i).key())
			.collect(Collectors.toSet()));
		return structure;
	}

	private static Optional<Kind> kind(NodeDef node) {
		if (Attrs.of(GraphBody.ANONYMOUS).equals(node.getAttrMap().get("shared_name"))) {
			return Optional.empty();
		}
		if (OpTrait.VARIABLE.matches(node)) {
			return Optional.of(Kind.VARIABLE);
		}
		if (OpTrait.TABLE.matches(node)) {
			return Optional.of(Kind.TABLE);
		}
		if (Program.isLargeConstant(node) && DType.find(node.getAttrOrThrow("dtype").getType()).isPresent()) {
			return Optional.of(Kind.CONSTANT);
		}
		OpDef definition = OpCatalog.definition(node.getOp());
		// Queues and the like are known by the name under which a session shares them.
		boolean holdsState = definition.getIsStateful() && definition.getInputArgCount() == 0
				&& definition.getAttrList().stream().anyMatch(attribute -> attribute.getName().equals("shared_name"));
		return holdsState ? Optional.of(Kind.OTHER) : Optional.empty();
	}

	/** Has an argument stand for a piece of state, and returns the argument's name. */
	private static String replaceByArgument(GraphEditor editor, NodeDef node, Kind kind) {
		String name = node.getName();
		if (OpTrait.REFERENCE_VARIABLE.matches(node)) {
			name = editor.freeName(name + "/handle");
			editor.put(GraphBody.node(node.getName(), "ReadVariableOp", Map.of("dtype", node.getAttrOrThrow("dtype")),
					List.of(name + ":0")));
		}
		TensorProto value = Attrs.get(node, "value").getTensor();
		editor.put((kind == Kind.CONSTANT)
				? GraphBody.placeholder(name, value.getDtype(), Shapes.fromProto(value.getTensorShape()))
				: GraphBody.placeholder(name, DataType.DT_RESOURCE, Shape.scalar()));
		return name;
	}

	/**
	 * Replaces the ops of TF 1 that expect a reference, since the arguments are plain
	 * values.
	 */
	private static NodeDef inCurrentForm(NodeDef node) {
		String op = node.getOp()
			.replaceFirst("^Ref(?=Identity|Switch|Enter|Exit|Merge|NextIteration)", "")
			.replaceFirst("^LookupTable(Find|Size|Export)$", "$0V2");
		return node.toBuilder().setOp(op).clearDevice().removeAttr("_class").build();
	}

	/** What a piece of state is. Only the last kind cannot be shared with a trace. */
	public enum Kind {

		VARIABLE, CONSTANT, TABLE, OTHER

	}

	/**
	 * One piece of a model's state.
	 *
	 * @param node the op that holds it
	 * @param ops that op with those that it needs
	 * @param inSession whether the session's graph has the op itself, and not inside a
	 * function
	 * @param written whether the signature may change it
	 */
	public record State(Kind kind, NodeDef node, List<NodeDef> ops, boolean inSession, boolean written) {

		/** Returns a key that identifies this state in all signatures of a model. */
		public String key() {
			if (this.kind == Kind.CONSTANT) {
				return DigestUtils.sha256Hex(this.node.getAttrOrThrow("value").toByteArray());
			}
			return this.kind + " " + name();
		}

		/** Returns the name under which the session keeps it. */
		public String name() {
			return Attrs.sharedName(this.node);
		}

	}

}
