package io.tensorflux.internal.model;

import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;

import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.OpDef;
import org.tensorflow.proto.VersionDef;

import io.tensorflux.internal.call.CallListener;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.capi.OpCatalog;
import io.tensorflux.internal.capi.ScratchGraph;
import io.tensorflux.internal.capi.SessionCall;
import io.tensorflux.internal.graph.FunctionDefs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.Program;

/**
 * What the functions of one loaded model share.
 *
 * @param runtime the runtime that it lives in
 * @param listener hears of its calls
 * @param session its session
 * @param versions the graph's version numbers, which ops added later must carry too
 */
record ModelSession(NativeRuntime runtime, CallListener listener, NativeSession session, VersionDef versions) {

	/** Adds a copy of an edited program to the session. Its variables and tables are the model's own. */
	SessionCall add(Program program, Set<String> knownFunctions) {
		GraphBody main = program.main();
		GraphDef.Builder graph = GraphDef.newBuilder().setVersions(this.versions);
		main.nodes().forEach(node -> graph.addNode(node.toBuilder().removeAttr(GraphBody.SHAPES).removeAttr("_class")));
		program.reachableFunctions().forEach((name, body) -> {
			if (!knownFunctions.contains(name)) {
				graph.getLibraryBuilder().addFunction(FunctionDefs.write(name, body, false));
			}
		});
		List<String> state = main.nodes().stream().filter(ModelSession::holdsState).map(NodeDef::getName).toList();
		String prefix = FunctionDefs.freshName("derived");
		this.session.extend(graph.build(), prefix, state);
		UnaryOperator<List<String>> added = names -> names.stream().map(name -> state.contains(ScratchGraph.Port.parse(name).op()) ? name : prefix + "/" + name).toList();
		return this.session.prepare(added.apply(main.inputs()), added.apply(main.outputs()), added.apply(main.targets()), program.pace());
	}

	private static boolean holdsState(NodeDef node) {
		OpDef definition = OpCatalog.find(node.getOp());
		return definition != null && definition.getIsStateful() && definition.getInputArgCount() == 0 && definition.getOutputArgCount() == 1;
	}
}
