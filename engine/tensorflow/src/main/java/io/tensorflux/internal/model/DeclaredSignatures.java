package io.tensorflux.internal.model;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.tensorflow.proto.DataType;
import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.SignatureDef;

import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.spi.DeclaredSignature;
import io.tensorflux.spi.LoadOptions;
import io.tensorflux.support.ModelFolders;

/** Reads the signatures that a SavedModel declares, without the native library. */
public final class DeclaredSignatures {

	private DeclaredSignatures() {
	}

	public static SortedMap<String, DeclaredSignature> read(Path location, LoadOptions options) {
		ModelArchive files = ModelArchive.open(location, options.maxUnpackedBytes());
		try {
			MetaGraphDef definition = SavedModelFile.read(ModelFolders.savedModel(files.folder()), options.tags());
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
		finally {
			files.delete();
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
		Set<String> optional = stored.getInputsMap()
			.entrySet()
			.stream()
			.filter(input -> stored.containsDefaults(input.getKey())
					|| withDefault.contains(GraphBody.producer(input.getValue().getName())))
			.map(Map.Entry::getKey)
			.collect(Collectors.toSet());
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
