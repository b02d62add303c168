package io.tensorflux.internal.graph;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.TensorProto;

/**
 * A function with all the functions that it calls.
 *
 * @param library the functions that attributes refer to, by name
 */
public record Program(GraphBody main, Map<String, GraphBody> library) {

	/**
	 * On the calling thread, TensorFlow runs whatever follows a call that it did not
	 * inline up to 8 KB deeper in the stack, and an overflow there kills the JVM. This
	 * many fit a stack of 256 KB.
	 */
	private static final int MAX_INLINE_CALLS = 16;

	/** Ends a walk that follows each call, since a function may call itself. */
	private static final int MAX_VISITED_OPS = 100_000;

	/** Far more than a shape or a list of axes takes, even with a long name. */
	private static final int LARGE_CONSTANT_BYTES = 16 << 10;

	/** Returns one op with the functions that it may call. */
	public static Program of(NodeDef node, Map<String, GraphBody> library) {
		return new Program(GraphBody.of(List.of(node), List.of()), library);
	}

	/** Visits every op that a call may run, each function once. */
	public Stream<NodeDef> reachableNodes() {
		return Stream.concat(Stream.of(this.main), reachableFunctions().values().stream())
			.flatMap(body -> body.nodes().stream());
	}

	/** Returns the part of the library that a call may run. */
	public Map<String, GraphBody> reachableFunctions() {
		Map<String, GraphBody> found = new LinkedHashMap<>();
		Deque<NodeDef> pending = new ArrayDeque<>(this.main.nodes());
		while (!pending.isEmpty()) {
			callees(pending.pop()).forEach(name -> {
				GraphBody body = Objects.requireNonNull(this.library.get(name));
				if (found.put(name, body) == null) {
					pending.addAll(body.nodes());
				}
			});
		}
		return found;
	}

	/** Returns the reachable part, with a new and unique name for each function. */
	public Program withFreshNames() {
		Map<String, String> names = new HashMap<>();
		reachableFunctions().keySet().forEach(name -> names.put(name, FunctionDefs.freshName(name)));
		UnaryOperator<String> fresh = name -> names.getOrDefault(name, name);
		Program calling = map(body -> body.mapNodes(node -> {
			NodeDef.Builder renamed = node.toBuilder();
			node.getAttrMap().forEach((key, value) -> renamed.putAttr(key, Attrs.withFunctions(value, fresh)));
			return renamed.build();
		}));
		Map<String, GraphBody> functions = new LinkedHashMap<>();
		calling.library.forEach((name, body) -> functions.put(fresh.apply(name), body));
		return new Program(calling.main, functions);
	}

	/** Returns the reachable part, with the same change made to each function. */
	public Program map(UnaryOperator<GraphBody> change) {
		Map<String, GraphBody> functions = reachableFunctions();
		functions.replaceAll((name, body) -> change.apply(body));
		return new Program(change.apply(this.main), functions);
	}

	/** Returns the reachable part, after an edit of each op that is at a chosen place. */
	public Program edit(Predicate<OpPlace> chosen, BiConsumer<GraphEditor, NodeDef> edit) {
		BiFunction<String, GraphBody, GraphBody> inBody = (name, body) -> {
			GraphEditor editor = new GraphEditor(body);
			Predicate<NodeDef> isChosen = node -> chosen.test(new OpPlace(name, node.getName()));
			body.nodes().stream().filter(isChosen).forEach(node -> edit.accept(editor, node));
			return editor.body();
		};
		Map<String, GraphBody> functions = reachableFunctions();
		functions.replaceAll(inBody);
		return new Program(inBody.apply(OpPlace.MAIN, this.main), functions);
	}

	/** Tells whether an op is a constant too large to be a shape or a list of axes. */
	public static boolean isLargeConstant(NodeDef node) {
		return node.getOp().equals("Const") && node.getSerializedSize() >= LARGE_CONSTANT_BYTES;
	}

	/**
	 * Returns what decides how a session may run it. XLA's compiler runs on the stack of
	 * the op that needs it, and keeps inputs that are constants to it as the keys of its
	 * cache.
	 */
	public GraphTraits traits() {
		Effects effects = Effects.of(this);
		return new GraphTraits(effects.kind(), !effects.usesXla() && hasFewCalls(),
				!effects.usesXla() && effects.stateWriter().isEmpty(), loopThreads(effects));
	}

	/** Returns the reachable part without its weights, whose values no proof reads. */
	public Program withoutLargeConstants() {
		return map(body -> body.mapNodes(node -> {
			if (!isLargeConstant(node)) {
				return node;
			}
			TensorProto value = node.getAttrOrThrow("value").getTensor();
			TensorProto.Builder empty = TensorProto.newBuilder()
				.setDtype(value.getDtype())
				.setTensorShape(value.getTensorShape());
			return node.toBuilder().putAttr("value", AttrValue.newBuilder().setTensor(empty).build()).build();
		}));
	}

	/**
	 * Each loop can hold one thread. A loop inside another can hold one for each round of
	 * that, since rounds overlap.
	 */
	private int loopThreads(Effects effects) {
		if (effects.kind() != GraphKind.LOOPS) {
			return 0;
		}
		if (effects.mayWait() || effects.usesXla()) {
			return GraphTraits.ANY_NUMBER;
		}
		int loops = 0;
		Deque<NodeDef> pending = new ArrayDeque<>(this.main.nodes());
		for (int visited = 0; !pending.isEmpty() && visited < MAX_VISITED_OPS; visited++) {
			NodeDef node = pending.pop();
			if (OpTrait.CALL.matches(node) || OpTrait.BRANCH.matches(node) || this.library.containsKey(node.getOp())) {
				callees(node).map(this.library::get).map(GraphBody::nodes).forEach(pending::addAll);
				continue;
			}
			long within = of(node, this.library).reachableNodes().filter(OpTrait.REPEATS::matches).count();
			if (within > (OpTrait.LOOP.matches(node) ? 1 : 0)) {
				return GraphTraits.ANY_NUMBER;
			}
			loops += (int) within;
		}
		return pending.isEmpty() ? loops : GraphTraits.ANY_NUMBER;
	}

	private boolean hasFewCalls() {
		Deque<GraphBody> pending = new ArrayDeque<>(List.of(this.main));
		for (int calls = 0; calls <= MAX_INLINE_CALLS && !pending.isEmpty(); calls++) {
			pending.pop().nodes().stream().flatMap(this::callees).map(this.library::get).forEach(pending::add);
		}
		return pending.isEmpty();
	}

	/** Returns the names of the functions that an op may call. */
	public Stream<String> callees(NodeDef node) {
		Stream<String> named = node.getAttrMap().values().stream().flatMap(value -> Attrs.functions(value).stream());
		return Stream.concat(Stream.of(node.getOp()), named).filter(this.library::containsKey);
	}

}
