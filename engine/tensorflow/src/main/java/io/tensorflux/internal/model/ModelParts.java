package io.tensorflux.internal.model;

import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.OpDef;

import io.tensorflux.Tensor;
import io.tensorflux.internal.capi.EagerCall;
import io.tensorflux.internal.capi.EagerHandle;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.FunctionDefs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpCatalog;
import io.tensorflux.internal.model.ImportableProgram.Kind;
import io.tensorflux.internal.model.ImportableProgram.State;
import io.tensorflux.internal.optimize.RewriteBudget;
import io.tensorflux.internal.session.ModelPart;
import io.tensorflux.internal.session.ModelTable;
import io.tensorflux.internal.session.ModelWeight;
import io.tensorflux.internal.support.ModelFolders;

/**
 * The weights and tables of one loaded model, as traces use them. Each is taken from the
 * session once, when it is first needed, and freed when this is closed. A variable's
 * value is not copied: the session and the traces share its memory.
 */
final class ModelParts implements AutoCloseable {

	/** A function's own session gets a copy of a table with up to this many entries. */
	static final long SMALL_TABLE = 100_000;

	final RewriteBudget budget;

	private final NativeSession session;

	private final Path assets;

	private final Map<String, ModelPart> parts = new ConcurrentHashMap<>();

	ModelParts(NativeSession session, Path folder, RewriteBudget budget) {
		this.session = session;
		this.budget = budget;
		this.assets = folder.resolve("assets");
	}

	/**
	 * Frees the handles. A graph that was compiled from the parts holds what it needs.
	 */
	@Override
	public void close() {
		this.parts.values().forEach(part -> this.session.runtime().release(part.handle()));
	}

	/**
	 * Returns the part for each piece of state. The caller holds the session.
	 * @param written the keys of the state that any signature may change
	 */
	synchronized List<ModelPart> of(List<State> state, Set<String> written) {
		List<String> keys = state.stream().map(State::key).toList();
		Map<String, State> variables = new LinkedHashMap<>();
		for (int i = 0; i < keys.size(); i++) {
			State piece = state.get(i);
			if (piece.kind() != Kind.VARIABLE) {
				this.parts.computeIfAbsent(keys.get(i),
						key -> (piece.kind() == Kind.TABLE) ? table(piece, written.contains(key))
								: weight(piece, EagerHandle.of(this.session.runtime(), Attrs.valueOf(piece.node()))));
			}
			else if (!this.parts.containsKey(keys.get(i))) {
				variables.put(keys.get(i), piece);
			}
		}
		Iterator<EagerHandle> values = firstResults(List.copyOf(variables.values()), ModelParts::variableReader)
			.iterator();
		variables.forEach((key, variable) -> this.parts.put(key, weight(variable, values.next())));
		return keys.stream().map(key -> Objects.requireNonNull(this.parts.get(key))).toList();
	}

	/**
	 * Applies {@code LookupTableSize} or {@code LookupTableExport} to each table, and
	 * returns the sizes or the keys.
	 */
	List<Tensor> readTables(String op, List<State> tables) {
		return EagerHandle.readAndClose(firstResults(tables, table -> tableReader(op, table)));
	}

	List<Tensor> readVariables(List<State> variables) {
		return EagerHandle.readAndClose(firstResults(variables, ModelParts::variableReader));
	}

	/** It takes one run for all, since TensorFlow prepares the graph for each new run. */
	private List<EagerHandle> firstResults(List<State> state, UnaryOperator<NodeDef> reader) {
		List<NodeDef> readers = state.stream().map(State::node).map(reader).toList();
		return state.isEmpty() ? List.of() : fetch(state, readers, readers.stream().map(NodeDef::getName).toList());
	}

	private static NodeDef variableReader(NodeDef variable) {
		boolean resource = variable.getOp().equals("VarHandleOp");
		return GraphBody.node(variable.getName() + "/tensorflux_read", resource ? "ReadVariableOp" : "Identity",
				Map.of(resource ? "dtype" : "T", variable.getAttrOrThrow("dtype")), List.of(variable.getName()));
	}

	private static NodeDef tableReader(String op, NodeDef table) {
		Map<String, AttrValue> types = Map.of("Tkeys", table.getAttrOrThrow("key_dtype"), "Tvalues",
				table.getAttrOrThrow("value_dtype"));
		return GraphBody.node(table.getName() + "/tensorflux_read", table.getOp().endsWith("V2") ? op + "V2" : op,
				op.endsWith("Export") ? types : Map.of(), List.of(table.getName()));
	}

	private ModelWeight weight(State state, EagerHandle value) {
		DataType type = state.node().getAttrOrThrow("dtype").getType();
		// An asset is a variable that holds the path of a file.
		String text = (type == DataType.DT_STRING && value.shape().isScalar())
				? new String(value.read().toByteStrings()[0], StandardCharsets.UTF_8) : "";
		String prefix = ModelFolders.absolute(this.assets) + File.separator;
		Optional<Path> asset = Optional
			.ofNullable(text.startsWith(prefix) ? this.assets.resolve(text.substring(prefix.length())) : null);
		return new ModelWeight(this.session, GraphBody.placeholder(state.name(), type, value.shape()),
				this.session.runtime().keep(value), asset, this.budget);
	}

	private ModelTable table(State state, boolean changes) {
		NodeDef node = state.node();
		String kind = node.getOp().replace("V2", "");
		NodeDef export = tableReader("LookupTableExport", node);
		List<EagerHandle> fetched = fetch(List.of(state), List.of(export),
				Stream.concat(Stream.of(export.getName(), export.getName() + ":1"), GraphBody.dataInputs(node).stream())
					.toList());
		try {
			NativeRuntime runtime = this.session.runtime();
			OpDef anonymous = OpCatalog.definition("Anonymous" + kind);
			Map<String, AttrValue> attributes = OpCatalog.declaredAttributes(anonymous, node);
			List<EagerHandle> settings = fetched.subList(2, fetched.size());
			EagerHandle copy = runtime
				.keep(EagerCall.once(runtime, anonymous.getName(), "", attributes, settings, 1).get(0));
			EagerCall.once(runtime, "LookupTableImportV2", "",
					Map.of("Tin", node.getAttrOrThrow("key_dtype"), "Tout", node.getAttrOrThrow("value_dtype")),
					List.of(copy, fetched.get(0), fetched.get(1)), 0);
			return new ModelTable(this.session, GraphBody.node(node.getName(), kind + "V2", attributes, List.of()),
					settings.stream().map(EagerHandle::read).toList(), copy,
					!changes && fetched.get(0).shape().get(0) <= SMALL_TABLE);
		}
		finally {
			fetched.forEach(EagerHandle::close);
		}
	}

	/** Adds ops that read the state to the session, and runs them. */
	private List<EagerHandle> fetch(List<State> state, List<NodeDef> readers, List<String> tensors) {
		GraphDef.Builder graph = GraphDef.newBuilder().addAllNode(readers);
		GraphBody.byName(state.stream().flatMap(piece -> piece.ops().stream()).toList())
			.values()
			.forEach(node -> graph.addNode(node.toBuilder().removeAttr("_class")));
		String prefix = FunctionDefs.freshName("");
		this.session.extend(graph.build(), prefix,
				state.stream()
					.filter(State::inSession)
					.map(piece -> piece.node().getName())
					.collect(Collectors.toMap(name -> name, name -> name)));
		return this.session.runOnce(List.of(), List.of(),
				tensors.stream().map(tensor -> prefix + "/" + tensor).toList(), List.of(), Duration.ZERO);
	}

}
