package io.tensorflux.internal.graph;

import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.InspectedNode.InspectedOutput;
import io.tensorflux.internal.support.Shapes;

/**
 * Makes a changed copy of a program. A change inside a nested function copies that
 * function, and each one on the way up, under a new name: other callers, and the
 * original, keep theirs.
 */
final class DerivedProgram {

	/** The editor of each nested function that is changed, by the place of its call. */
	private final IdentityHashMap<InspectedNode.Frame, GraphEditor> editors = new IdentityHashMap<>();

	/** The same editors, by the new names of their functions. */
	private final Map<String, GraphEditor> copies = new HashMap<>();

	private final GraphEditor main;

	private final Program original;

	private final boolean keepResults;

	/** Unless it keeps the results, it starts from a program that returns nothing. */
	DerivedProgram(Program original, boolean keepResults) {
		this.original = original;
		this.keepResults = keepResults;
		this.main = new GraphEditor(original.main());
		if (!keepResults) {
			this.main.outputs.clear();
			this.main.targets.clear();
		}
	}

	Program rewire(InspectedNode node, int input, InspectedOutput source) {
		if (!source.operation().frame.prefix().equals(node.frame.prefix())) {
			throw new InvalidInputException(
					"'%s' and '%s' are in different nested functions.".formatted(source.name(), node.name()),
					"Pick a tensor of the operation's own function, or a constant.");
		}
		GraphBody upstream = GraphBody.of(node.frame.body().nodes(), List.of(source.localName())).pruned();
		if (upstream.nodes().contains(node.nodeDef())) {
			throw new InvalidInputException(
					"'%s' is computed from '%s', so it cannot be its input.".formatted(source.name(), node.name()),
					"Pick a tensor from earlier in the graph.");
		}
		return replaceInput(node, input, source.localName(), source.dataType(), source.shape());
	}

	Program rewire(InspectedNode node, int input, Tensor value) {
		Map<String, AttrValue> attributes = Attrs.constant(value);
		attributes.put(GraphBody.SHAPES, Attrs.of(List.of(value.shape())));
		String constant = editor(node.frame).add("tensorflux_input", "Const", attributes);
		return replaceInput(node, input, constant, value.type().dataType(), value.shape());
	}

	/** Adds a result, and hands it up through each call. */
	void fetch(InspectedOutput value) {
		String tensor = value.localName();
		DataType type = DType.find(value.dataType()).orElseThrow().dataType();
		for (InspectedNode.Frame frame = value.operation().frame;;) {
			GraphEditor editor = editor(frame);
			editor.outputs.add(editor.add("tensorflux_result", "Identity",
					Attrs.map("T", type, GraphBody.SHAPES, List.of(value.shape())), tensor));
			InspectedNode caller = plainCaller(frame, value.name());
			if (caller == null) {
				return;
			}
			frame = caller.frame;
			editor(frame).edit(caller.nodeDef(), call -> {
				AttrValue.Builder types = call.getAttrOrThrow("Tout").toBuilder();
				types.getListBuilder().addType(type);
				return call.putAttr("Tout", types.build());
			});
			tensor = caller.nodeDef().getName() + ":" + (editor.outputs.size() - 1);
		}
	}

	/** Adds an op to run, together with each call that leads to it. */
	void run(InspectedNode operation) {
		for (InspectedNode node = operation; node != null; node = plainCaller(node.frame, operation.name())) {
			GraphEditor editor = editor(node.frame);
			// An argument cannot be a function's target, but an op that waits for it can.
			String waiting = editor.add("tensorflux_run", "NoOp", Map.of(), "^" + node.nodeDef().getName());
			editor.targets.add(GraphBody.producer(waiting));
		}
	}

	Program program() {
		Map<String, GraphBody> library = new HashMap<>(this.original.library());
		this.copies.forEach((name, editor) -> library.put(name, editor.prune()));
		return new Program(this.main.prune(), library);
	}

	private Program replaceInput(InspectedNode node, int input, String source, DataType type, Shape shape) {
		List<InspectedOutput> sources = node.sources();
		if (input < 0 || input >= sources.size()) {
			throw new InvalidInputException("'%s' has no input %s.".formatted(node.name(), input),
					"Its inputs, counted from 0, are " + sources + ".");
		}
		InspectedOutput old = sources.get(input);
		boolean sameType = old.dataType() == type
				|| (DType.find(type).isPresent() && DType.find(type).equals(DType.find(old.dataType())));
		if (!sameType || !old.shape().isCompatibleWith(shape)) {
			throw new InvalidInputException(
					"Input %s of '%s' is %s, but the replacement is %s.".formatted(input, node.name(),
							Shapes.text(old.dataType(), old.shape()), Shapes.text(type, shape)),
					"Use one of the same type and a compatible shape.");
		}
		editor(node.frame).edit(node.nodeDef(), reader -> reader.setInput(input, source));
		return program();
	}

	private GraphEditor editor(InspectedNode.Frame frame) {
		InspectedNode caller = frame.caller();
		if (caller == null) {
			return this.main;
		}
		if (frame.attribute().isEmpty()) {
			throw new InvalidInputException("The branches of '" + caller.name() + "' cannot be changed.",
					"Pick an operation outside it.");
		}
		GraphEditor editor = this.editors.get(frame);
		if (editor == null) {
			String name = FunctionDefs.freshName("derived");
			editor = new GraphEditor(frame.body());
			editor.targets.removeIf(target -> !this.keepResults);
			this.editors.put(frame, editor);
			this.copies.put(name, editor);
			editor(caller.frame).edit(caller.nodeDef(), call -> call.putAttr(frame.attribute(), Attrs.function(name)));
		}
		return editor;
	}

	private static @Nullable InspectedNode plainCaller(InspectedNode.Frame frame, String wanted) {
		InspectedNode caller = frame.caller();
		if (caller != null && !OpTrait.CALL.includes(caller.type())) {
			throw new InvalidInputException("'%s' is inside the %s '%s', so it may run many times or never."
				.formatted(wanted, caller.type(), caller.name()), "Pick that operation, or one of its outputs.");
		}
		return caller;
	}

}
