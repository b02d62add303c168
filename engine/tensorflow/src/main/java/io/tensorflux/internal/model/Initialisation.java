package io.tensorflux.internal.model;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

import org.tensorflow.proto.AssetFileDef;
import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.SignatureDef;
import org.tensorflow.proto.TensorInfo;
import org.tensorflow.proto.VariableDef;

import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.internal.support.ModelFolders;

/**
 * What must run once after a SavedModel's session is opened: restoring the variables, and
 * then the ops that fill its tables.
 *
 * @param restores whether there are variables, which the first step then restores
 */
record Initialisation(List<Step> steps, boolean restores) {

	private static final String INIT_SIGNATURE = "__saved_model_init_op";

	/** Reads the steps, and throws if a file that they need is missing. */
	static Initialisation of(MetaGraphDef definition, Path folder) {
		Map<String, String> assets = new HashMap<>();
		assets(definition).forEach(asset -> assets.put(asset.getTensorInfo().getName(),
				ModelFolders.absolute(require(folder, "assets/" + asset.getFilename()))));
		List<Step> steps = new ArrayList<>();
		if (definition.hasSaverDef()
				&& definition.getGraphDef().getNodeList().stream().anyMatch(OpTrait.CHECKPOINTED::matches)) {
			Map<String, String> feeds = new HashMap<>(assets);
			feeds.put(definition.getSaverDef().getFilenameTensorName(),
					ModelFolders.absolute(require(folder, "variables/variables.index").resolveSibling("variables")));
			steps.add(new Step(List.of(GraphBody.producer(definition.getSaverDef().getRestoreOpName())), feeds));
		}
		boolean restores = !steps.isEmpty();
		List<String> initialisers = initOps(definition);
		if (!initialisers.isEmpty()) {
			steps.add(new Step(initialisers.stream().map(GraphBody::producer).distinct().toList(), assets));
		}
		return new Initialisation(steps, restores);
	}

	/** Returns the ops and tensors that the graph must keep for these steps. */
	Stream<String> roots() {
		return this.steps.stream().flatMap(step -> Stream.concat(step.ops().stream(), step.feeds().keySet().stream()));
	}

	/** The discards join the first step, since a session keeps a graph for each run. */
	void run(NativeSession session, List<String> discards, Duration timeout) {
		List<String> targets = new ArrayList<>(discards);
		for (Step step : this.steps) {
			targets.addAll(step.ops());
			session.runOnce(List.copyOf(step.feeds().keySet()),
					step.feeds().values().stream().map(Tensor::scalar).toList(), List.of(), targets, timeout);
			targets.clear();
		}
	}

	/**
	 * TF 2 names the init op in a signature, and TF 1 in one of two collections. Where a
	 * model names none, Python runs the initialisers of its tables and of its local
	 * variables, which no checkpoint holds. That is how tf.Transform saves.
	 */
	private static List<String> initOps(MetaGraphDef definition) {
		Function<String, Stream<String>> listed = key -> SavedModelFile.collection(definition, key)
			.getNodeList()
			.getValueList()
			.stream();
		SignatureDef signature = definition.getSignatureDefOrDefault(INIT_SIGNATURE, SignatureDef.getDefaultInstance());
		List<String> named = Stream
			.concat(signature.getOutputsMap().values().stream().map(TensorInfo::getName),
					Stream.of("saved_model_main_op", "legacy_init_op").flatMap(listed))
			.limit(1)
			.toList();
		return !named.isEmpty() ? named : Stream.concat(listed.apply("table_initializer"),
				SavedModelFile.variables(definition, "local_variables").stream().map(VariableDef::getInitializerName))
			.toList();
	}

	static List<AssetFileDef> assets(MetaGraphDef definition) {
		return (definition.getAssetFileDefCount() > 0) ? definition.getAssetFileDefList()
				: SavedModelFile.collection(definition, "saved_model_assets")
					.getAnyList()
					.getValueList()
					.stream()
					.map(packed -> SavedModelFile.parseEntry(AssetFileDef.parser(), packed.getValue(), "assets"))
					.toList();
	}

	private static Path require(Path folder, String file) {
		if (!Files.isRegularFile(folder.resolve(file))) {
			throw new TfException(StatusCode.NOT_FOUND, "The file " + file + " is missing.", "");
		}
		return folder.resolve(file);
	}

	/** Ops that run together, and the paths that they are fed, by tensor. */
	record Step(List<String> ops, Map<String, String> feeds) {
	}

}
