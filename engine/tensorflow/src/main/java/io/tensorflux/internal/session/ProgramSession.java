package io.tensorflux.internal.session;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;

import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.capi.SessionCall;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.GraphEditor;
import io.tensorflux.internal.graph.Program;

/**
 * A program in a session of its own, with a snapshot of its resources. The snapshot
 * shares the memory of weights and variables, and holds a copy of each table.
 *
 * @param session the session, which its owner retires
 * @param call runs the trace on its arguments
 */
public record ProgramSession(NativeSession session, SessionCall call) {

	/** Holds the models that the resources belong to, until their state is shared. */
	public static ProgramSession open(NativeRuntime runtime, Program program, List<TraceResource> resources) {
		NativeSession session = NativeSession.create(runtime);
		try {
			return NativeSession.holding(ModelPart.models(resources), () -> fill(session, program, resources));
		}
		catch (RuntimeException rejected) {
			session.retire();
			throw rejected;
		}
	}

	/**
	 * Puts a program, whose last inputs stand for the resources, into an empty session.
	 */
	public static ProgramSession fill(NativeSession session, Program given, List<TraceResource> resources) {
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
		return new ProgramSession(session,
				SessionPrograms.add(session, new Program(editor.body(), program.library()), Set.of()));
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

}
