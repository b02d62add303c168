package io.tensorflux.internal.session;

import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.OpDef;

import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.capi.SessionCall;
import io.tensorflux.internal.graph.FunctionDefs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpCatalog;
import io.tensorflux.internal.graph.Program;

/** Puts programs into sessions. */
public final class SessionPrograms {

	private SessionPrograms() {
	}

	/**
	 * Adds a copy of a program to a session that has the known functions already. Its
	 * variables and tables are the session's own.
	 */
	public static SessionCall add(NativeSession session, Program program, Set<String> knownFunctions) {
		GraphBody main = program.main();
		GraphDef.Builder graph = GraphDef.newBuilder();
		main.nodes().forEach(node -> graph.addNode(node.toBuilder().removeAttr(GraphBody.SHAPES).removeAttr("_class")));
		program.reachableFunctions().forEach((name, body) -> {
			if (!knownFunctions.contains(name)) {
				graph.getLibraryBuilder().addFunction(FunctionDefs.write(name, body, false));
			}
		});
		List<String> state = main.nodes().stream().filter(SessionPrograms::holdsState).map(NodeDef::getName).toList();
		String prefix = FunctionDefs.freshName("");
		session.extend(graph.build(), prefix, state.stream().collect(Collectors.toMap(name -> name, name -> name)));
		UnaryOperator<List<String>> added = names -> names.stream()
			.map(name -> state.contains(GraphBody.producer(name)) ? name : prefix + "/" + name)
			.toList();
		return session.prepare(added.apply(main.inputs()), added.apply(main.outputs()), added.apply(main.targets()),
				program.traits());
	}

	/**
	 * Tells whether an op stands for a variable, table or the like of whoever runs it.
	 */
	public static boolean holdsState(NodeDef node) {
		OpDef definition = OpCatalog.definition(node.getOp());
		return definition.getIsStateful() && definition.getInputArgCount() == 0 && definition.getOutputArgCount() == 1;
	}

}
