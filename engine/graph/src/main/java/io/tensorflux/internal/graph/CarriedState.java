package io.tensorflux.internal.graph;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.OpDef;

import io.tensorflux.internal.support.Shapes;

/** Finds and edits the state through which one call of a program affects the next. */
public final class CarriedState {

	private static final Pattern RANDOM = Pattern.compile("(Rng|Stateful(?!Partitioned)|Stateless(?!If|Case|While)).*");

	/** The arguments through which random ops read their generator. */
	private static final Set<String> SEEDS = Set.of("seed", "key", "counter", "resource");

	/** Ops that change only the state that is their first input. */
	private static final Pattern WRITES_FIRST_INPUT = Pattern.compile(
			"Assign.*|(Resource)?(Scatter(Nd)?(Add|Sub|Mul|Div|Max|Min|Update)|StridedSliceAssign)|LookupTable(Insert|Remove|Import).*");

	private CarriedState() {
	}

	/**
	 * Returns the program without the writes that its own answers do not show. A random
	 * generator counts as not shown, since nobody expects particular numbers of it. The
	 * result is only for reading, and cannot be run.
	 */
	public static Program shownWrites(Program program) {
		Program unseeded = program.map(body -> body.mapNodes(CarriedState::withoutSeed));
		return UnreadWrites.remove(unseeded,
				UnreadWrites.find(unseeded.map(body -> body.mapNodes(CarriedState::asVariableOp))));
	}

	/** Tells whether a trace may change a variable, table or queue that it is given. */
	public static boolean changesResource(Program trace) {
		return WrittenState.of(trace)
			.stream()
			.anyMatch(node -> trace.main().inputs().contains(node.getName())
					&& Attrs.get(node, "dtype").getType() == DataType.DT_RESOURCE);
	}

	/**
	 * Gives each call variables of its own in the place of these. Each starts from one
	 * further input, and its last value is one further output. They are real variables,
	 * so any op may write them, also in a branch or a loop.
	 * @param variables ops of the main function, each with another shared name
	 */
	public static Program asArguments(Program program, List<NodeDef> variables) {
		GraphBody main = program.main();
		GraphEditor editor = new GraphEditor(main);
		String done = editor.add("tensorflux_done", "NoOp", Map.of(),
				Stream.concat(main.outputs().stream(), main.targets().stream())
					.map(CarriedState::after)
					.distinct()
					.toArray(String[]::new));
		for (NodeDef variable : variables) {
			AttrValue type = variable.getAttrOrThrow("dtype");
			Shape shape = Shapes.fromProto(Attrs.get(variable, "shape").getShape());
			String input = editor.freeName("tensorflux_before");
			editor.inputs.add(input);
			String before = editor.put(GraphBody.placeholder(input, type.getType(), shape));
			boolean isReference = OpTrait.REFERENCE_VARIABLE.matches(variable);
			String own = editor.add("tensorflux_own", isReference ? "TemporaryVariable" : "VarHandleOp",
					isReference ? Attrs.map("dtype", type, "shape", Shape.scalar())
							: Attrs.map("dtype", type, "shape", shape, "shared_name", GraphBody.ANONYMOUS));
			NodeDef filled = isReference
					? GraphBody.node("", "Assign", Attrs.map("T", type, "validate_shape", false), List.of(own, before))
					: GraphBody.node("", "Identity", Attrs.map("T", DataType.DT_RESOURCE), List.of(own, after(
							editor.add("tensorflux_fill", "AssignVariableOp", Map.of("dtype", type), own, before))));
			for (NodeDef holder : main.nodes()) {
				if (OpTrait.VARIABLE.matches(holder) && Attrs.sharedName(holder).equals(Attrs.sharedName(variable))) {
					editor.put(filled.toBuilder().setName(holder.getName()).build());
				}
			}
			editor.outputs.add(editor.add("tensorflux_after", isReference ? "Identity" : "ReadVariableOp",
					Map.of(isReference ? "T" : "dtype", type), variable.getName() + ":0", after(done)));
		}
		return new Program(editor.prune(), program.library());
	}

	/** Tells whether an op makes a variable that only one call can reach. */
	public static boolean isPrivate(NodeDef node) {
		return node.getOp().equals("TemporaryVariable") || Attrs.text(node, "shared_name").equals(GraphBody.ANONYMOUS);
	}

	/** The search knows only plain variables, so it is shown all other state as such. */
	private static NodeDef asVariableOp(NodeDef node) {
		if (OpTrait.HOLDS_STATE.matches(node)) {
			return node.toBuilder().setOp("VarHandleOp").build();
		}
		return WRITES_FIRST_INPUT.matcher(OpCatalog.definition(node.getOp()).getName()).matches()
				? node.toBuilder().setOp("AssignVariableOp").build() : node;
	}

	private static NodeDef withoutSeed(NodeDef node) {
		OpDef definition = OpCatalog.definition(node.getOp());
		if (!RANDOM.matcher(definition.getName()).matches()) {
			return node;
		}
		return GraphBody.node(node.getName(), "AddN", Map.of(), IntStream.range(0, node.getInputCount())
			.filter(i -> i >= definition.getInputArgCount() || !SEEDS.contains(definition.getInputArg(i).getName()))
			.mapToObj(node::getInput)
			.toList());
	}

	private static String after(String tensor) {
		return "^" + GraphBody.producer(tensor);
	}

}
