package io.tensorflux.internal.model;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import com.google.protobuf.TextFormat;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.CollectionDef;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.SavedModel;
import org.tensorflow.proto.SavedObjectGraphOuterClass.SavedObject;
import org.tensorflow.proto.SignatureDef;
import org.tensorflow.proto.VariableDef;

import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.support.ForeignModels;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.internal.support.Shapes;
import io.tensorflux.spi.DeclaredSignature;
import io.tensorflux.spi.LoadOptions;

/**
 * Reads the MetaGraph that is wanted from a SavedModel's folder, and checks what
 * TensorFlow itself would trip over.
 */
public final class SavedModelFile {

	private static final String SERVE = "serve";

	private SavedModelFile() {
	}

	public static MetaGraphDef read(Path folder, Set<String> tags) {
		MetaGraphDef chosen = choose(parse(folder).getMetaGraphsList(), tags);
		GraphDef graph = chosen.getGraphDef();
		Stream.concat(graph.getNodeList().stream(),
				graph.getLibrary().getFunctionList().stream().flatMap(function -> function.getNodeDefList().stream()))
			.forEach(SavedModelFile::checkConstant);
		return withNamedVariables(chosen);
	}

	/**
	 * A session takes all variables without a name for one, where Python keeps them
	 * apart. So each gets the name of its op.
	 */
	private static MetaGraphDef withNamedVariables(MetaGraphDef definition) {
		MetaGraphDef.Builder named = definition.toBuilder();
		List<NodeDef> nodes = definition.getGraphDef().getNodeList();
		for (int i = 0; i < nodes.size(); i++) {
			NodeDef node = nodes.get(i);
			if (node.getOp().equals("VarHandleOp") && Attrs.text(node, "shared_name").isEmpty()) {
				named.getGraphDefBuilder().getNodeBuilder(i).putAttr("shared_name", Attrs.of(node.getName()));
			}
		}
		return named.build();
	}

	private static SavedModel parse(Path folder) {
		Path binary = folder.resolve("saved_model.pb");
		try {
			if (!Files.isRegularFile(binary)) {
				return TextFormat.parse(Files.readString(folder.resolve("saved_model.pbtxt")), SavedModel.class);
			}
			try (InputStream in = Files.newInputStream(binary)) {
				SavedModel model = SavedModel.parseFrom(in);
				if (model.getMetaGraphsCount() == 0) {
					throw new InvalidProtocolBufferException("it holds no graph");
				}
				return model;
			}
		}
		catch (InvalidProtocolBufferException | TextFormat.ParseException malformed) {
			ForeignModels.refuseFrozenGraph(binary);
			throw new TfException(StatusCode.DATA_LOSS,
					"Its saved_model.pb is damaged or cut short: " + malformed.getMessage(), "");
		}
		catch (IOException failure) {
			throw ModelFolders.unreadable(binary, failure);
		}
	}

	private static MetaGraphDef choose(List<MetaGraphDef> all, Set<String> wanted) {
		List<MetaGraphDef> fitting = all.stream()
			.filter(graph -> tags(graph).equals(wanted.isEmpty() ? Set.of(SERVE) : wanted))
			.limit(1)
			.toList();
		if (fitting.isEmpty() && wanted.isEmpty()) {
			fitting = all.stream().filter(graph -> all.size() == 1 || tags(graph).contains(SERVE)).toList();
		}
		if (fitting.size() != 1) {
			throw new TfException(StatusCode.NOT_FOUND,
					(wanted.isEmpty() ? "It is not clear which MetaGraph to serve."
							: "No MetaGraph has exactly the tags " + new TreeSet<>(wanted) + ".")
							+ " Its MetaGraphs have the tags " + all.stream().map(SavedModelFile::tags).toList() + ".",
					"Name one set of them in tensorflux.models.NAME.tags, or in the server's --saved_model_tags.");
		}
		return fitting.get(0);
	}

	private static Set<String> tags(MetaGraphDef graph) {
		return new TreeSet<>(graph.getMetaInfoDef().getTagsList());
	}

	/** TensorFlow ends the process on a constant without a value or a full shape. */
	private static void checkConstant(NodeDef node) {
		AttrValue value = node.getAttrOrDefault("value", null);
		if ((value == null) ? node.getOp().equals("Const")
				: (value.hasTensor() && Shapes.fromProto(value.getTensor().getTensorShape()).hasUnknownDimension())) {
			throw new TfException(StatusCode.DATA_LOSS, "Its constant '" + node.getName() + "' is damaged.", "");
		}
	}

	/** Returns the variables that one of TF 1's collections lists. */
	public static List<VariableDef> variables(MetaGraphDef definition, String key) {
		return collection(definition, key).getBytesList()
			.getValueList()
			.stream()
			.map(entry -> parseEntry(VariableDef.parser(), entry, key))
			.toList();
	}

	static CollectionDef collection(MetaGraphDef definition, String key) {
		return definition.getCollectionDefOrDefault(key, CollectionDef.getDefaultInstance());
	}

	static <M> M parseEntry(Parser<M> parser, ByteString entry, String collection) {
		try {
			return parser.parseFrom(entry);
		}
		catch (InvalidProtocolBufferException malformed) {
			throw new TfException(StatusCode.DATA_LOSS,
					"The model's list of " + collection.replace('_', ' ') + " is damaged.", "Export it again.",
					malformed);
		}
	}

	/** Follows attributes from the root of the Python objects that TF 2 saves. */
	public static Optional<SavedObject> pythonObject(MetaGraphDef definition, String... attributes) {
		List<SavedObject> objects = definition.getObjectGraphDef().getNodesList();
		Optional<SavedObject> found = objects.stream().findFirst();
		for (String name : attributes) {
			found = found.stream()
				.flatMap(parent -> parent.getChildrenList().stream())
				.filter(child -> child.getLocalName().equals(name) && child.getNodeId() >= 0
						&& child.getNodeId() < objects.size())
				.findFirst()
				.map(child -> objects.get(child.getNodeId()));
		}
		return found;
	}

	/** Reads the signatures that a model declares, without the native library. */
	public static SortedMap<String, DeclaredSignature> readSignatures(Path location, LoadOptions options) {
		try (ModelArchive files = ModelArchive.open(location, options.maxUnpackedBytes())) {
			if (ModelFolders.onnxFile(files.folder()).isPresent()) {
				return new TreeMap<>(Map.of(ModelVersion.DEFAULT_SIGNATURE,
						DeclaredSignature.of(OnnxLoader.find().readSignature(files.folder()))));
			}
			MetaGraphDef definition = read(ModelFolders.savedModel(files.folder()), options.tags());
			Set<String> withDefault = definition.getGraphDef()
				.getNodeList()
				.stream()
				.filter(node -> node.getOp().equals("PlaceholderWithDefault"))
				.map(NodeDef::getName)
				.collect(Collectors.toSet());
			SortedMap<String, DeclaredSignature> signatures = new TreeMap<>();
			definition.getSignatureDefMap().forEach((name, stored) -> {
				if (!name.startsWith(ServingGraph.HIDDEN_PREFIX)) {
					describe(stored, withDefault).ifPresent(signature -> signatures.put(name, signature));
				}
			});
			return signatures;
		}
	}

	private static Optional<DeclaredSignature> describe(SignatureDef stored, Set<String> withDefault) {
		Map<String, DataType> types = new HashMap<>();
		Stream.concat(stored.getInputsMap().values().stream(), stored.getOutputsMap().values().stream())
			.forEach(info -> {
				TensorBinding.tensorNames(List.of(info)).forEach(tensor -> types.put(tensor, info.getDtype()));
				info.getCompositeTensor()
					.getComponentsList()
					.forEach(part -> types.put(part.getName(), part.getDtype()));
			});
		Set<String> optional = new HashSet<>(stored.getInputsMap().keySet());
		optional.removeIf(name -> !stored.containsDefaults(name)
				&& !withDefault.contains(GraphBody.producer(stored.getInputsOrThrow(name).getName())));
		try {
			SignatureBindings bindings = SignatureBindings.of(stored, List.of(), optional,
					tensor -> Objects.requireNonNull(types.get(tensor)));
			return Optional.of(new DeclaredSignature(bindings.inputSpecs(), bindings.signature().outputs()));
		}
		catch (UnsupportedSignatureException notCallable) {
			return Optional.empty();
		}
	}

}
