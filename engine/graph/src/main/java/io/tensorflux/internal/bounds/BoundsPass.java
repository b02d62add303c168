package io.tensorflux.internal.bounds;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.Effects;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.GraphEditor;
import io.tensorflux.internal.graph.GraphKind;
import io.tensorflux.internal.graph.OpCatalog;
import io.tensorflux.internal.graph.OpPlace;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.internal.graph.Program;

/**
 * Puts a check in front of each op that {@linkplain NeededChecks needs one}. A check is
 * one op, whose kernel runs the {@link BoundRule}. It takes the op's inputs and hands one
 * of them on, so the op cannot run before it, not even when constants are folded.
 * <p>
 * The pass runs last, on the way into TensorFlow, and is undone in a graph that is read
 * back. So no proof, rewrite, export or drawing sees a check.
 *
 * @param limit the bytes of the largest result
 * @param hasGpu whether tensors may be on a device from which a check must not copy them.
 * That device's allocator has a limit of its own.
 */
public record BoundsPass(long limit, boolean hasGpu) {

	/**
	 * The type of the op that checks. Each class loader has its own, since the op's
	 * kernel ends with it, and TensorFlow aborts if an op is registered twice.
	 */
	public static final String CHECK = "TensorfluxBound" + Long.toHexString(new Random().nextLong());

	private static final String ADDED = "_tensorflux_bound";

	/** A graph with more ops hides the cost of its checks. */
	private static final int MAX_OPS_OF_A_COPY = 600;

	private static final long MAX_BYTES_OF_A_COPY = 4 << 20;

	/**
	 * Returns how many elements each argument may have, if a program is to run without
	 * checks beside a copy that has them. It is zero if the program should simply get its
	 * checks: where it needs none, where values decide, or where a copy does not pay.
	 */
	public int safeSize(Program program) {
		Effects effects = Effects.of(program);
		if (effects.stateWriter().isPresent() || effects.kind() != GraphKind.STRAIGHT
				|| program.reachableNodes().count() > MAX_OPS_OF_A_COPY
				|| program.reachableNodes().mapToLong(NodeDef::getSerializedSize).sum() > MAX_BYTES_OF_A_COPY
				|| program.reachableNodes().map(NodeDef::getOp).anyMatch(program.library()::containsKey)
				|| !needsChecks(program)) {
			return 0;
		}
		return IntStream.of(128, 512, 2048, 4096).takeWhile(size -> !needsChecks(program, size)).max().orElse(0);
	}

	public boolean needsChecks(Program program) {
		return needsChecks(program, NeededChecks.LONG_AXIS);
	}

	private boolean needsChecks(Program program, int longAxis) {
		return needs(program, longAxis).values().stream().anyMatch(body -> !body.ops.isEmpty());
	}

	/** Returns the reachable part of a program, with checks. */
	public Program apply(Program program) {
		Map<String, NeededChecks> needs = needs(program, NeededChecks.LONG_AXIS);
		BiFunction<String, GraphBody, GraphBody> guarded = (name, body) -> new GraphBody(body.inputs(),
				withChecks(body.nodes(), needs.get(name), false), body.outputs(), body.targets(), body.attributes());
		Map<String, GraphBody> functions = program.reachableFunctions();
		functions.replaceAll(guarded);
		return new Program(guarded.apply(OpPlace.MAIN, program.main()), functions);
	}

	/** Returns functions with checks, for ops that are yet to call them. */
	public Map<String, GraphBody> apply(Map<String, GraphBody> functions) {
		List<NodeDef> calls = functions.keySet()
			.stream()
			.map(name -> GraphBody.node(name, name, Map.of(), List.of()))
			.toList();
		return apply(new Program(GraphBody.of(calls, List.of()), functions)).library();
	}

	/**
	 * Returns a saved graph with checks.
	 * @param called the part that calls run, in which whatever is fed is a placeholder.
	 * The rest only sets the model up.
	 */
	public GraphDef apply(GraphDef graph, Program called) {
		Map<String, NeededChecks> needs = needs(called, NeededChecks.LONG_AXIS);
		return map(graph, (name, nodes) -> withChecks(nodes, needs.get(name), !name.equals(OpPlace.MAIN)));
	}

	/** Returns a graph as it was before the pass. */
	public static GraphDef undo(GraphDef graph) {
		return map(graph, (name, nodes) -> withoutChecks(nodes));
	}

	private Map<String, NeededChecks> needs(Program program, int longAxis) {
		Map<String, NeededChecks> needs = new HashMap<>();
		if (OpCatalog.find(CHECK) == null || Effects.isCompiled(program.main().attributes())) {
			return needs;
		}
		// XLA cannot compile a check, and TensorFlow cannot differentiate one.
		Set<String> closed = functionsBelow(program,
				node -> Effects.isCompiled(node.getAttrMap()) || node.getOp().startsWith("Xla")
						|| node.getOp().equals("SymbolicGradient")
						|| program.callees(node)
							.map(program.library()::get)
							.anyMatch(body -> Effects.isCompiled(body.attributes())));
		Set<String> repeated = functionsBelow(program, OpTrait.REPEATS::matches);
		program.reachableFunctions().forEach((name, body) -> {
			if (!closed.contains(name)) {
				needs.put(name, new NeededChecks(body, repeated.contains(name), this.limit, longAxis));
			}
		});
		needs.put(OpPlace.MAIN, new NeededChecks(program.main(), false, this.limit, longAxis));
		return needs;
	}

	private static Set<String> functionsBelow(Program program, Predicate<NodeDef> isCaller) {
		return new Program(GraphBody.of(program.reachableNodes().filter(isCaller).toList(), List.of()),
				program.library())
			.reachableFunctions()
			.keySet();
	}

	private List<NodeDef> withChecks(List<NodeDef> nodes, @Nullable NeededChecks needs, boolean inFunction) {
		if (needs == null || needs.ops.isEmpty()) {
			return nodes;
		}
		GraphEditor editor = new GraphEditor(nodes);
		needs.ops.values().forEach(op -> addCheck(editor, op, needs, inFunction));
		return editor.body().nodes();
	}

	private void addCheck(GraphEditor editor, BoundedOp op, NeededChecks needs, boolean inFunction) {
		NodeDef node = editor.node(op.node.getName());
		IntPredicate isMeasured = i -> op.needsMeasure(i) || (this.hasGpu && !node.getOp().equals("Range")
				&& DType.find(op.types.get(i)).filter(DType::isFloating).isPresent());
		// A constant is the last choice, as TensorFlow's own rewrites need to see it.
		int passed = IntStream.range(0, op.types.size())
			.filter(i -> !isMeasured.test(i) && !op.isHandle(i) && !op.references.get(i))
			.reduce((a, b) -> needs.values.source(op.node.getInput(b)).getOp().equals("Const") ? a : b)
			.orElse(-1);
		if (passed < 0) {
			return;
		}
		BiFunction<NodeDef, List<String>, String> add = (added, inputs) -> {
			String name = editor.freeName(node.getName() + "/bound");
			editor.put(added.toBuilder().setName(name).addAllInput(inputs).putAttr(ADDED, Attrs.of(true)).build());
			return name + (inFunction ? ":" + OpCatalog.definition(added.getOp()).getOutputArg(0).getName() : "")
					+ ":0";
		};
		List<String> inputs = new ArrayList<>(List.of(node.getInput(passed)));
		List<DataType> others = new ArrayList<>();
		// A variable must be measured after whatever its reader waits for.
		List<String> controls = GraphBody.controlInputs(node);
		IntStream.range(0, op.types.size()).filter(i -> i != passed).forEach(i -> {
			inputs.add(isMeasured.test(i)
					? add.apply(op.measureOf(i), Stream.concat(Stream.of(node.getInput(i)), controls.stream()).toList())
					: node.getInput(i));
			others.add(isMeasured.test(i) ? OpCatalog.outputTypes(op.measureOf(i)).get(0) : op.types.get(i));
		});
		inputs.addAll(controls);
		NodeDef described = GraphBody.node(node.getName(), node.getOp(),
				OpCatalog.declaredAttributes(OpCatalog.definition(node.getOp()), node), List.of());
		String check = add.apply(
				GraphBody.node("", CHECK,
						Attrs.map("T", op.types.get(passed), "Tothers", others, "op", described.toByteString(), "limit",
								this.limit, "passed", passed, "measured",
								IntStream.range(0, op.types.size()).filter(isMeasured).boxed().toList()),
						List.of()),
				inputs);
		editor.edit(node, guarded -> guarded.setInput(passed, check));
	}

	private static List<NodeDef> withoutChecks(List<NodeDef> nodes) {
		Map<String, String> passed = nodes.stream()
			.filter(node -> node.getOp().equals(CHECK))
			.collect(Collectors.toMap(NodeDef::getName, node -> node.getInput(0)));
		return passed.isEmpty() ? nodes : nodes.stream().filter(node -> !node.containsAttr(ADDED)).map(node -> {
			NodeDef.Builder restored = node.toBuilder().clearInput();
			node.getInputList().forEach(input -> restored.addInput(passed.getOrDefault(input.split(":", 2)[0], input)));
			return restored.build();
		}).toList();
	}

	private static GraphDef map(GraphDef graph, BiFunction<String, List<NodeDef>, List<NodeDef>> change) {
		GraphDef.Builder changed = graph.toBuilder()
			.clearNode()
			.addAllNode(change.apply(OpPlace.MAIN, graph.getNodeList()));
		for (int i = 0; i < graph.getLibrary().getFunctionCount(); i++) {
			FunctionDef function = graph.getLibrary().getFunction(i);
			changed.getLibraryBuilder()
				.setFunction(i,
						function.toBuilder()
							.clearNodeDef()
							.addAllNodeDef(change.apply(function.getSignature().getName(), function.getNodeDefList())));
		}
		return changed.build();
	}

}
