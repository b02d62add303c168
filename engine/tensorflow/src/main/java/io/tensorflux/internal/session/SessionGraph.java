package io.tensorflux.internal.session;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.OpDef;

import io.tensorflux.Tensor;
import io.tensorflux.internal.bounds.BoundsPass;
import io.tensorflux.internal.bounds.SmallOrCheckedCall;
import io.tensorflux.internal.capi.EagerCall;
import io.tensorflux.internal.capi.EagerHandle;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.capi.Undo;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.CarriedState;
import io.tensorflux.internal.graph.FunctionDefs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.GraphCall;
import io.tensorflux.internal.graph.GraphEditor;
import io.tensorflux.internal.graph.OpCatalog;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.optimize.ExecutionBackend;
import io.tensorflux.internal.optimize.SavedGraph;
import io.tensorflux.spi.ManagedContext;

/**
 * A graph in a session, the call that runs it, and the back ends that may compete with
 * that.
 */
public record SessionGraph(NativeSession session, GraphCall call,
		List<ExecutionBackend> backends) implements SavedGraph {

	public SessionGraph(NativeSession session, GraphCall call) {
		this(session, call, backendsOf(session, Optional.empty()));
	}

	/**
	 * Returns TensorFlow, which may have an obstacle for this graph, and then the other
	 * back ends.
	 */
	public static List<ExecutionBackend> backendsOf(NativeSession session, Optional<String> tensorFlowsObstacle) {
		return Stream
			.concat(Stream.of(new TensorFlowBackend(session, tensorFlowsObstacle)),
					BackendProvider.ALL.stream().map(provider -> provider.backend(session)))
			.toList();
	}

	/**
	 * Puts a program into a new session, which the caller retires. The session shares the
	 * memory of weights and variables as they are now, and holds a copy of each table.
	 */
	public static SessionGraph open(NativeRuntime runtime, Program program, List<TraceResource> resources) {
		NativeSession session = NativeSession.create(runtime);
		return Undo.onFailure(session::retire, () -> new SessionGraph(session,
				NativeSession.holding(ModelPart.models(resources), () -> fill(session, program, resources))));
	}

	/**
	 * Puts a program, whose last inputs stand for the resources, into an empty session.
	 */
	static GraphCall fill(NativeSession session, Program given, List<TraceResource> resources) {
		Program program = given.withFreshNames();
		GraphBody main = program.main();
		int argumentCount = main.inputs().size() - resources.size();
		GraphEditor editor = new GraphEditor(main);
		editor.inputs.subList(argumentCount, main.inputs().size()).clear();
		List<StateOps> state = new ArrayList<>();
		for (TraceResource resource : resources) {
			String argument = main.inputs().get(argumentCount + state.size());
			StateOps ops = StateOps.of(resource, "tensorflux_state_" + state.size());
			state.add(ops);
			ops.ops().forEach(editor::put);
			// A trace takes a model's weight as a value, and a signature takes it as a
			// variable.
			AttrValue type = editor.node(argument).getAttrOrThrow("dtype");
			editor.put(GraphBody.node(argument, "Identity", Map.of("T", type),
					List.of((type.getType() == DataType.DT_RESOURCE) ? ops.holder().getName() : ops.argument())));
		}
		if (!state.isEmpty()) {
			copyState(session, state, resources);
		}
		return add(session, new Program(editor.body(), program.library()), Set.of());
	}

	private static void copyState(NativeSession session, List<StateOps> state, List<TraceResource> resources) {
		GraphDef.Builder graph = GraphDef.newBuilder();
		List<String> feeds = new ArrayList<>();
		List<String> targets = new ArrayList<>();
		for (StateOps ops : state) {
			int first = feeds.size();
			for (DataType type : ops.contentTypes()) {
				feeds.add("tensorflux_contents_" + feeds.size());
				graph.addNode(GraphBody.node(feeds.get(feeds.size() - 1), "Placeholder", Attrs.map("dtype", type),
						List.of()));
			}
			targets.add(ops.holder().getName() + "/fill");
			graph.addAllNode(ops.ops())
				.addNode(ops.fill(ops.holder().getName() + "/fill", feeds.subList(first, feeds.size())));
		}
		session.extend(graph.build(), "", Map.of());
		TraceResource.withSnapshot(resources,
				contents -> session.runOnce(feeds, contents, List.of(), targets, Duration.ZERO));
	}

	/**
	 * Adds a copy of a program to a session that has the known functions already. Its
	 * variables and tables are the session's own.
	 */
	public static GraphCall add(NativeSession session, Program program, Set<String> knownFunctions) {
		BoundsPass bounds = boundsOf(session.runtime());
		int safeSize = bounds.safeSize(program);
		return (safeSize == 0) ? addAsItIs(session, bounds.apply(program), knownFunctions) : new SmallOrCheckedCall(
				addAsItIs(session, program, knownFunctions), safeSize, () -> addChecked(session, program));
	}

	/** Adds a copy of a program that has its checks, and functions of its own. */
	public static GraphCall addChecked(NativeSession session, Program program) {
		return addAsItIs(session, boundsOf(session.runtime()).apply(program.withFreshNames()), Set.of());
	}

	private static GraphCall addAsItIs(NativeSession session, Program program, Set<String> knownFunctions) {
		GraphBody main = program.main();
		GraphDef.Builder graph = GraphDef.newBuilder();
		main.nodes().forEach(node -> graph.addNode(node.toBuilder().removeAttr(GraphBody.SHAPES).removeAttr("_class")));
		program.reachableFunctions().forEach((name, body) -> {
			if (!knownFunctions.contains(name)) {
				graph.getLibraryBuilder().addFunction(FunctionDefs.write(name, body, false));
			}
		});
		List<String> state = main.nodes()
			.stream()
			.filter(node -> holdsState(node) && !CarriedState.isPrivate(node))
			.map(NodeDef::getName)
			.toList();
		String prefix = FunctionDefs.freshName("");
		session.extend(graph.build(), prefix, state.stream().collect(Collectors.toMap(name -> name, name -> name)));
		UnaryOperator<List<String>> added = names -> names.stream()
			.map(name -> state.contains(GraphBody.producer(name)) ? name : prefix + "/" + name)
			.toList();
		return session.prepare(added.apply(main.inputs()), added.apply(main.outputs()), added.apply(main.targets()),
				program.traits());
	}

	/** Returns the pass that every graph goes through on its way into that runtime. */
	public static BoundsPass boundsOf(NativeRuntime runtime) {
		return new BoundsPass(runtime.options().maxTensorSize(),
				runtime.devices().stream().anyMatch(device -> !device.type().equals("CPU")));
	}

	/** Tells whether an op is a variable, a table or similar state. */
	public static boolean holdsState(NodeDef node) {
		OpDef definition = OpCatalog.definition(node.getOp());
		return definition.getIsStateful() && definition.getInputArgCount() == 0 && definition.getOutputArgCount() == 1;
	}

	@Override
	public ManagedContext context() {
		return this.session.runtime().owner();
	}

	@Override
	public Tensor evaluate(String op, Map<String, AttrValue> attributes, List<Tensor> inputs) {
		return EagerHandle.readAndClose(EagerCall.once(this.session.runtime(), op, "", attributes, inputs, 1)).get(0);
	}

	@Override
	public boolean runInSpareTime(long bytes, Runnable work) {
		return this.session.runtime().runInSpareTime(bytes, work);
	}

	@Override
	public void onFree(Runnable cleanUp) {
		this.session.onFree(cleanUp);
	}

}
