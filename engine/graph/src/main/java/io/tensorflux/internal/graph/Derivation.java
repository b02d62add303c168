package io.tensorflux.internal.graph;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.support.Shapes;

/**
 * Makes a changed copy of a program. A change inside a nested function copies that
 * function, and each one on the way up, under a new name: other callers, and the
 * original, keep theirs.
 */
final class Derivation {

	private static final Set<String> PLAIN_CALLS = Set.of("PartitionedCall", "StatefulPartitionedCall");

	private final IdentityHashMap<InspectedNode.Frame, Edit> edits = new IdentityHashMap<>();

	private final Program original;

	private final boolean keepResults;

	/** Starts from a program that returns and runs nothing. */
	Derivation(Program original) {
		this(original, false);
	}

	private Derivation(Program original, boolean keepResults) {
		this.original = original;
		this.keepResults = keepResults;
	}

	static Program rewire(Program program, InspectedNode node, int input, InspectedNode.Value source) {
		if (!source.node.frame.prefix().equals(node.frame.prefix())) {
			throw new InvalidInputException(
					"'%s' and '%s' are in different nested functions.".formatted(source.name(), node.name()),
					"Pick a tensor of the operation's own function, or a constant.");
		}
		GraphBody upstream = new GraphBody(List.of(), node.frame.body().nodes(), List.of(source.localName()), List.of(),
				Map.of())
			.pruned();
		if (upstream.nodes().contains(node.nodeDef())) {
			throw new InvalidInputException(
					"'%s' is computed from '%s', so it cannot be its input.".formatted(source.name(), node.name()),
					"Pick a tensor from earlier in the graph.");
		}
		Derivation derivation = new Derivation(program, true);
		derivation.replaceInput(node, input, source.localName(), source.dataType(), source.shape());
		return derivation.program();
	}

	static Program rewire(Program program, InspectedNode node, int input, Tensor value) {
		Derivation derivation = new Derivation(program, true);
		String constant = derivation.edit(node.frame)
			.add("Const", Attrs.map("dtype", value.type().dataType(), "value", value), List.of(), value.shape());
		derivation.replaceInput(node, input, constant, value.type().dataType(), value.shape());
		return derivation.program();
	}

	/** Adds a result, handing it up through each call. */
	void fetch(InspectedNode.Value value) {
		String tensor = value.localName();
		DataType type = DType.find(value.dataType()).orElseThrow().dataType();
		for (InspectedNode.Frame frame = value.node.frame;;) {
			Edit edit = edit(frame);
			edit.outputs.add(edit.add("Identity", Attrs.map("T", type), List.of(tensor), value.shape()));
			InspectedNode caller = plainCaller(frame, value.name());
			if (caller == null) {
				return;
			}
			frame = caller.frame;
			NodeDef.Builder call = edit(frame).node(caller);
			AttrValue.Builder types = call.getAttrOrThrow("Tout").toBuilder();
			types.getListBuilder().addType(type);
			call.putAttr("Tout", types.build());
			tensor = call.getName() + ":" + (edit.outputs.size() - 1);
		}
	}

	/** Adds an op to run, and so each call on the way up. */
	void run(InspectedNode operation) {
		for (InspectedNode node = operation; node != null; node = plainCaller(node.frame, operation.name())) {
			Edit edit = edit(node.frame);
			// A placeholder is no op inside a function, so the target is one that waits
			// for it.
			edit.targets.add(GraphBody
				.producer(edit.add("NoOp", Map.of(), List.of("^" + node.nodeDef().getName()), Shape.unknown())));
		}
	}

	Program program() {
		Map<String, GraphBody> library = new HashMap<>(this.original.library());
		GraphBody main = this.keepResults ? this.original.main() : new GraphBody(this.original.main().inputs(),
				this.original.main().nodes(), List.of(), List.of(), Map.of());
		for (Map.Entry<InspectedNode.Frame, Edit> entry : this.edits.entrySet()) {
			if (entry.getKey().caller() == null) {
				main = entry.getValue().body();
			}
			else {
				library.put(entry.getValue().name, entry.getValue().body().pruned());
			}
		}
		return new Program(main.pruned(), library);
	}

	private void replaceInput(InspectedNode node, int input, String source, DataType type, Shape shape) {
		List<InspectedNode.Value> sources = node.sources();
		if (input < 0 || input >= sources.size()) {
			throw new InvalidInputException("'%s' has no input %s.".formatted(node.name(), input),
					"Its inputs, counted from 0, are " + sources + ".");
		}
		InspectedNode.Value old = sources.get(input);
		boolean sameType = old.dataType() == type
				|| (DType.find(type).isPresent() && DType.find(type).equals(DType.find(old.dataType())));
		if (!sameType || !old.shape().isCompatibleWith(shape)) {
			throw new InvalidInputException(
					"Input %s of '%s' is %s, but the replacement is %s.".formatted(input, node.name(),
							Shapes.text(old.dataType(), old.shape()), Shapes.text(type, shape)),
					"Use one of the same type and a compatible shape.");
		}
		edit(node.frame).node(node).setInput(input, source);
	}

	private Edit edit(InspectedNode.Frame frame) {
		Edit edit = this.edits.get(frame);
		if (edit == null) {
			InspectedNode caller = frame.caller();
			edit = new Edit(frame.body(), this.keepResults || caller != null, this.keepResults);
			this.edits.put(frame, edit);
			if (caller != null && frame.attribute().isEmpty()) {
				throw new InvalidInputException("The branches of '" + caller.name() + "' cannot be changed.",
						"Pick an operation outside it.");
			}
			if (caller != null) {
				edit(caller.frame).node(caller).putAttr(frame.attribute(), Attrs.function(edit.name));
			}
		}
		return edit;
	}

	private static @Nullable InspectedNode plainCaller(InspectedNode.Frame frame, String wanted) {
		InspectedNode caller = frame.caller();
		if (caller != null && !PLAIN_CALLS.contains(caller.type())) {
			throw new InvalidInputException("'%s' is inside the %s '%s', so it may run many times or never."
				.formatted(wanted, caller.type(), caller.name()), "Pick that operation, or one of its outputs.");
		}
		return caller;
	}

	/** The changed copy of one function. */
	private static final class Edit {

		final String name = FunctionDefs.freshName("derived");

		final List<String> outputs;

		final List<String> targets;

		private final GraphBody original;

		private final Map<String, NodeDef.Builder> nodes = new LinkedHashMap<>();

		Edit(GraphBody original, boolean keepOutputs, boolean keepTargets) {
			this.original = original;
			this.outputs = new ArrayList<>(keepOutputs ? original.outputs() : List.of());
			this.targets = new ArrayList<>(keepTargets ? original.targets() : List.of());
			original.nodes().forEach(node -> this.nodes.put(node.getName(), node.toBuilder()));
		}

		NodeDef.Builder node(InspectedNode node) {
			return Objects.requireNonNull(this.nodes.get(node.nodeDef().getName()));
		}

		String add(String op, Map<String, AttrValue> attributes, List<String> inputs, Shape shape) {
			String added = FunctionDefs.freshName(op);
			this.nodes.put(added,
					NodeDef.newBuilder()
						.setName(added)
						.setOp(op)
						.putAllAttr(attributes)
						.addAllInput(inputs)
						.putAttr(GraphBody.SHAPES, Attrs.of(List.of(shape))));
			return added + ":0";
		}

		GraphBody body() {
			return new GraphBody(this.original.inputs(),
					this.nodes.values().stream().map(NodeDef.Builder::build).toList(), this.outputs, this.targets,
					this.original.attributes());
		}

	}

}
