package io.tensorflux.internal.store;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.IntStream;

import com.google.protobuf.ByteString;
import org.tensorflow.TensorFlow;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.CollectionDef;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.SavedModel;
import org.tensorflow.proto.SaverDef;
import org.tensorflow.proto.SignatureDef;
import org.tensorflow.proto.TensorInfo;
import org.tensorflow.proto.VariableDef;

import io.tensorflux.DType;
import io.tensorflux.FunctionSignature;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfVariable;
import io.tensorflux.TracedFunction;
import io.tensorflux.internal.capi.EagerHandle;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.capi.ScratchGraph;
import io.tensorflux.internal.function.DefaultTracedFunction;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.FunctionDefs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.GraphEditor;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.session.ModelPart;
import io.tensorflux.internal.session.ModelTable;
import io.tensorflux.internal.session.ModelWeight;
import io.tensorflux.internal.session.StateOps;
import io.tensorflux.internal.session.TraceResource;
import io.tensorflux.internal.state.DefaultVariable;
import io.tensorflux.internal.support.Shapes;
import io.tensorflux.internal.trace.TraceCompiler;

/**
 * Builds the graph of a SavedModel: named variables, a call of each function, and the ops
 * that save and restore.
 */
final class SavedModelGraph {

	private static final String INIT_SIGNATURE = "__saved_model_init_op";

	private final MetaGraphDef.Builder meta = MetaGraphDef.newBuilder();

	private final GraphDef.Builder graph = this.meta.getGraphDefBuilder();

	private final Map<TraceResource, StateOps> state = new HashMap<>();

	/** What the variables file holds, in order. */
	final List<TraceResource> saved = new ArrayList<>();

	/** The ops that run once after the variables are restored. */
	private final List<String> initialisers = new ArrayList<>();

	/** The files to copy, by their names in the assets folder. */
	final Map<String, Path> assets = new TreeMap<>();

	private final GraphEditor editor = new GraphEditor(List.of());

	SavedModelGraph(NativeRuntime runtime, Map<String, ? extends TracedFunction> signatures) {
		if (signatures.isEmpty()) {
			throw new InvalidInputException("There are no functions to export.",
					"Give at least one, usually as serving_default.");
		}
		new TreeMap<>(signatures)
			.forEach((key, function) -> addSignature(runtime, key, DefaultTracedFunction.of(function)));
		if (!this.saved.isEmpty()) {
			addSaver();
		}
		if (!this.initialisers.isEmpty()) {
			String all = add("init_all", "NoOp", Map.of(), this.initialisers.stream().map(op -> "^" + op).toList());
			this.meta.putSignatureDef(INIT_SIGNATURE,
					SignatureDef.newBuilder()
						.putOutputs(INIT_SIGNATURE, TensorInfo.newBuilder().setName(all).build())
						.build());
		}
		this.graph.addAllNode(this.editor.nodes().values()).setVersions(ScratchGraph.versions());
		this.meta.getMetaInfoDefBuilder().addTags("serve").setTensorflowVersion(TensorFlow.version());
	}

	SavedModel toSavedModel() {
		return SavedModel.newBuilder().setSavedModelSchemaVersion(1).addMetaGraphs(this.meta).build();
	}

	private void addSignature(NativeRuntime runtime, String key, DefaultTracedFunction function) {
		FunctionSignature signature = function.signature();
		if (!function.isDeclared() || signature.outputs().isEmpty()
				|| signature.outputs().stream().anyMatch(output -> output.type() == null)) {
			throw new InvalidInputException("The %s cannot be exported as %s.".formatted(function, signature),
					"Declare the type and shape of each input, bind its plain parameters, and return at least one tensor.");
		}
		TraceCompiler.Compiled compiled = function.compiled();
		// The machine that loads the model has devices of its own.
		Program program = compiled.program()
			.withFreshNames()
			.map(body -> body.mapNodes(node -> node.toBuilder().clearDevice().build()));
		String main = FunctionDefs.freshName(function.name());
		program.library()
			.forEach((name, body) -> this.graph.getLibraryBuilder()
				.addFunction(FunctionDefs.writeForExport(name, body, false)));
		this.graph.getLibraryBuilder().addFunction(FunctionDefs.writeForExport(main, program.main(), true));
		SignatureDef.Builder stored = SignatureDef.newBuilder().setMethodName("tensorflow/serving/predict");
		List<String> inputs = new ArrayList<>();
		List<DataType> types = new ArrayList<>();
		for (TensorSpec input : signature.inputs()) {
			String placeholder = add(key + "_" + input.name(), "Placeholder",
					Attrs.map("dtype", type(input), "shape", input.shape()), List.of());
			stored.putInputs(input.name(), info(input, placeholder + ":0"));
			inputs.add(placeholder);
			types.add(type(input));
		}
		for (TraceResource resource : compiled.resources()) {
			if (!(resource instanceof DefaultVariable<?> || resource instanceof ModelPart)
					|| resource.runtime() != runtime) {
				throw new InvalidInputException(
						"The %s uses the %s, which cannot be exported.".formatted(function, resource),
						"Export functions that use only this context's variables and models.");
			}
			inputs.add(this.state.computeIfAbsent(resource, this::addState).argument());
			types.add((resource instanceof ModelWeight weight) ? weight.type() : DataType.DT_RESOURCE);
		}
		List<TensorSpec> outputs = signature.outputs();
		Map<String, AttrValue> attributes = Attrs.map("f", Attrs.function(main), "Tin", types, "Tout",
				outputs.stream().map(SavedModelGraph::type).toList(), GraphBody.SHAPES,
				outputs.stream().map(TensorSpec::shape).toList());
		attributes.putAll(program.main().attributes());
		String call = add(key + "_call", "StatefulPartitionedCall", attributes, inputs);
		IntStream.range(0, outputs.size())
			.forEach(i -> stored.putOutputs(outputs.get(i).name(), info(outputs.get(i), call + ":" + i)));
		this.meta.putSignatureDef(key, stored.build());
	}

	private StateOps addState(TraceResource resource) {
		StateOps ops = StateOps.of(resource, unique(resource.definition().getName()));
		ops.ops().forEach(this.editor::put);
		String name = ops.holder().getName();
		if (resource instanceof ModelTable table) {
			List<Tensor> contents = table.model().use(() -> EagerHandle.readAndClose(table.contents()));
			// TensorFlow's check of shapes would refuse the keys of a dense table, which
			// are a matrix.
			String keys = add(name + "/keys", "PlaceholderWithDefault",
					Attrs.map("dtype", contents.get(0).type().dataType(), "shape", Shape.unknown()),
					List.of(constant(name + "/stored_keys", contents.get(0))));
			initialise(ops, List.of(keys, constant(name + "/values", contents.get(1))));
		}
		else if (resource instanceof ModelWeight weight && weight.asset().isPresent()) {
			initialise(ops, List.of(addAsset(weight.asset().get())));
		}
		else {
			this.saved.add(resource);
		}
		return ops;
	}

	private void initialise(StateOps ops, List<String> contents) {
		NodeDef fill = ops.fill(unique(ops.holder().getName() + "/fill"), contents);
		this.editor.put(fill);
		this.initialisers.add(fill.getName());
	}

	/** Returns the constant in whose place a loader feeds the file's path. */
	private String addAsset(Path file) {
		String name = String.valueOf(file.getFileName());
		while (this.assets.putIfAbsent(name, file) != null) {
			name = "_" + name;
		}
		String path = constant("asset_path", Tensor.scalar(name));
		this.meta.addAssetFileDefBuilder().setFilename(name).getTensorInfoBuilder().setName(path + ":0");
		return path;
	}

	private void addSaver() {
		List<TraceResource> all = this.saved;
		Map<String, AttrValue> types = Attrs.map("dtypes", VariableFiles.types(all));
		String file = add("save/filename", "PlaceholderWithDefault",
				Attrs.map("dtype", DataType.DT_STRING, "shape", Shape.scalar()),
				List.of(constant("save/default", Tensor.scalar("model"))));
		List<String> keys = List.of(file,
				constant("save/names", Tensor.of(VariableFiles.keys(all).toArray(String[]::new))),
				constant("save/slices", Tensor.zeros(DType.STRING, all.size())));
		String restore = add("save/restore", "RestoreV2", types, keys);
		List<String> written = new ArrayList<>(keys);
		List<String> assignments = new ArrayList<>();
		all.forEach(resource -> {
			String node = Objects.requireNonNull(this.state.get(resource)).holder().getName();
			boolean trainable = resource instanceof TfVariable<?> variable && variable.isTrainable();
			Map<String, AttrValue> type = Map.of("dtype", resource.definition().getAttrOrThrow("dtype"));
			String assign = add(node + "/Assign", "AssignVariableOp", type,
					List.of(node, restore + ":" + assignments.size()));
			String read = add(node + "/Read", "ReadVariableOp", type, List.of(node));
			assignments.add("^" + assign);
			written.add(read);
			// Python finds model.variables in these collections.
			ByteString entry = VariableDef.newBuilder()
				.setVariableName(node + ":0")
				.setInitializerName(assign)
				.setSnapshotName(read + ":0")
				.setIsResource(true)
				.setTrainable(trainable)
				.build()
				.toByteString();
			for (String collection : trainable ? List.of("variables", "trainable_variables") : List.of("variables")) {
				CollectionDef.Builder entries = this.meta
					.getCollectionDefOrDefault(collection, CollectionDef.getDefaultInstance())
					.toBuilder();
				entries.getBytesListBuilder().addValue(entry);
				this.meta.putCollectionDef(collection, entries.build());
			}
		});
		String done = add("save/done", "Identity", Attrs.map("T", DataType.DT_STRING),
				List.of(file, "^" + add("save/save", "SaveV2", types, written)));
		this.meta.getSaverDefBuilder()
			.setVersion(SaverDef.CheckpointFormatVersion.V2)
			.setFilenameTensorName(file + ":0")
			.setSaveTensorName(done + ":0")
			.setRestoreOpName(add("save/restore_all", "NoOp", Map.of(), assignments));
	}

	private String constant(String name, Tensor value) {
		return add(name, "Const", Attrs.constant(value), List.of());
	}

	private String add(String wanted, String op, Map<String, AttrValue> attributes, List<String> inputs) {
		return GraphBody.producer(this.editor.put(GraphBody.node(unique(wanted), op, attributes, inputs)));
	}

	private String unique(String wanted) {
		return this.editor.freeName(GraphBody.validName(wanted));
	}

	private static DataType type(TensorSpec spec) {
		return Objects.requireNonNull(spec.type()).dataType();
	}

	private static TensorInfo info(TensorSpec spec, String tensor) {
		return TensorInfo.newBuilder()
			.setName(tensor)
			.setDtype(type(spec))
			.setTensorShape(Shapes.toProto(spec.shape()))
			.build();
	}

}
