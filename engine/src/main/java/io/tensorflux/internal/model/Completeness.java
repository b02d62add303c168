package io.tensorflux.internal.model;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.internal.capi.OpCatalog;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.Program;

/** Finds what is missing from a SavedModel that TensorFlow loads without complaint. */
final class Completeness {

	private static final Pattern SAVED_STATE = Pattern.compile("VarHandleOp|Variable(V2)?|Mutable.*HashTable.*");

	private Completeness() {
	}

	static void check(Path folder, MetaGraphDef definition, Map<String, GraphBody> library) {
		List<NodeDef> nodes = definition.getGraphDef().getNodeList();
		if (definition.hasSaverDef() && nodes.stream().anyMatch(node -> SAVED_STATE.matcher(node.getOp()).matches())) {
			require(folder, "variables/variables.index");
		}
		definition.getAssetFileDefList().forEach(asset -> require(folder, "assets/" + asset.getFilename()));
		List<String> unknown = new Program(new GraphBody(List.of(), nodes, List.of(), List.of(), Map.of()), library)
			.reachableNodes()
			.map(NodeDef::getOp)
			.distinct()
			.filter(op -> OpCatalog.find(op) == null && !library.containsKey(op))
			.toList();
		if (!unknown.isEmpty()) {
			throw new TfException(StatusCode.NOT_FOUND, "Op type not registered: " + String.join(", ", unknown) + ".",
					"");
		}
	}

	private static void require(Path folder, String file) {
		if (!Files.isRegularFile(folder.resolve(file))) {
			throw new TfException(StatusCode.NOT_FOUND, "The file " + file + " is missing.", "");
		}
	}

}
