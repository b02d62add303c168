package io.tensorflux.internal.onnx;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.optimize.WorkingGraph;
import io.tensorflux.internal.support.Shapes;

/**
 * The body or the condition of a loop, seen together with the graph around it. A value
 * that the loop never changes is the outer tensor itself. The other values that it
 * carries are its slots.
 */
final class LoopFunction {

	/** Marks the function's own ops. No name of TensorFlow's has it. */
	private static final String INNER = ">";

	private static final Set<String> PLUMBING = Set.of("Placeholder", "Const", "Identity", "NoOp", "ReadVariableOp");

	private final WorkingGraph graph;

	private final NodeDef loop;

	private final GraphBody function;

	private final Map<String, NodeDef> nodes;

	private final List<Integer> slots;

	private final Set<String> seen = new HashSet<>();

	LoopFunction(WorkingGraph graph, NodeDef loop, String attribute) {
		this.graph = graph;
		this.loop = loop;
		this.function = function(attribute);
		this.nodes = GraphBody.byName(this.function.pruned().nodes());
		GraphBody body = function("body");
		Map<String, NodeDef> ofBody = GraphBody.byName(body.nodes());
		this.slots = IntStream.range(0, body.inputs().size())
			.filter(i -> !GraphBody.source(ofBody, body.outputs().get(i)).equals(body.inputs().get(i) + ":0"))
			.boxed()
			.toList();
	}

	/** Returns the places of the values that change from step to step. */
	List<Integer> slots() {
		return this.slots;
	}

	/** Returns the slot whose value a tensor is at the start of a step, or -1. */
	int slotOf(String tensor) {
		return isInner(tensor) ? this.function.inputs().indexOf(ownName(tensor)) : -1;
	}

	String result(int index) {
		return resolve(this.function.outputs().get(index));
	}

	String input(String tensor, int index) {
		String input = node(tensor).getInput(index);
		return isInner(tensor) ? resolve(input) : input;
	}

	NodeDef node(String tensor) {
		return isInner(tensor) ? GraphBody.find(this.nodes, ownName(tensor)) : this.graph.node(tensor);
	}

	/** Tells whether an op of that type makes the tensor in each step. */
	boolean is(String types, String tensor) {
		return isInner(tensor) && node(tensor).getOp().matches(types);
	}

	Optional<Tensor> literal(String tensor) {
		return is("Const", tensor) && !Program.isLargeConstant(node(tensor))
				? Optional.of(node(tensor)).filter(LoopFunction::isSmall).map(Attrs::valueOf)
				: this.graph.literal(tensor);
	}

	/** Tells whether a tensor is a scalar constant of that value. */
	boolean isNumber(String tensor, double number) {
		return literal(tensor)
			.filter(value -> value.rank() == 0 && OpRules.isNumber(value.type().dataType())
					&& value.cast(DType.FLOAT64).toDoubleArray()[0] == number)
			.isPresent();
	}

	/** Tells whether the function has no op beside those that have been read. */
	boolean isFullyRead() {
		return this.nodes.values()
			.stream()
			.allMatch(op -> PLUMBING.contains(op.getOp()) || this.seen.contains(op.getName()));
	}

	static boolean isInner(String tensor) {
		return tensor.startsWith(INNER);
	}

	/** A constant that is stored as one repeated value may be of any size. */
	private static boolean isSmall(NodeDef constant) {
		return Shapes.fromProto(constant.getAttrOrThrow("value").getTensor().getTensorShape())
			.size() <= Short.MAX_VALUE;
	}

	private String resolve(String own) {
		String source = GraphBody.source(this.nodes, own);
		int place = this.function.inputs().indexOf(GraphBody.producer(source));
		this.seen.add(GraphBody.producer(source));
		return (place < 0 || this.slots.contains(place)) ? INNER + source : this.loop.getInput(place);
	}

	private GraphBody function(String attribute) {
		return Objects.requireNonNull(this.graph.library.get(Attrs.callee(this.loop, attribute)));
	}

	private static String ownName(String tensor) {
		return GraphBody.producer(tensor.substring(INNER.length()));
	}

}
