package io.tensorflux.internal.support;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

import org.tensorflow.proto.GraphDef;

import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;

/** Recognises what people put where a SavedModel belongs, and says how to get one. */
public final class ForeignModels {

	private static final Kind FROZEN_GRAPH = new Kind(
			"(?!saved_model\\.|fingerprint\\.|keras_metadata\\.|config\\.pbtxt$).*\\.(pb|pbtxt|graphdef)",
			"looks like a frozen GraphDef, which has no signatures",
			"Import it in Python with tf.compat.v1.import_graph_def, and save it with tf.compat.v1.saved_model.simple_save, naming its inputs and outputs.");

	private static final List<Kind> KINDS = List.of(
			new Kind(".*\\.weights\\.h5", "holds only the weights of a Keras model",
					"Build the model in Python, call load_weights on it, and then model.export(\"my_model/1\")."),
			new Kind(".*\\.(keras|h5|hdf5)", "is a Keras file, which only Python can read",
					"Convert it in Python with model.export(): keras.models.load_model(\"%s\").export(\"my_model/1\"). Then give the folder my_model."),
			new Kind(".*\\.(tflite|lite)", "is a TensorFlow Lite model, which needs another runtime",
					"Give the SavedModel that it was converted from, or export the original model with model.export(\"my_model/1\")."),
			new Kind(".*\\.onnx", "is an ONNX file, but not one that is named model.onnx in a version's folder",
					"Move it to a path such as my_model/1/model.onnx, with any external data beside it."),
			new Kind(".*\\.(pt|pth|safetensors)", "is a model of another framework",
					"Export it in Python, as with torch.onnx.export(model, example, \"my_model/1/model.onnx\")."),
			FROZEN_GRAPH,
			new Kind("checkpoint|.*\\.(ckpt(-\\d+)?|index|meta|data-\\d+-of-\\d+)",
					"belongs to a checkpoint, which holds weights but no signatures",
					"Build the model in Python, restore the checkpoint, and save it with model.export() or tf.saved_model.save."));

	private ForeignModels() {
	}

	/** Throws if one of the paths is such a thing. */
	public static void refuse(List<Path> paths) {
		for (Kind kind : KINDS) {
			paths.stream()
				.filter(path -> ModelFolders.name(path).toLowerCase(Locale.ROOT).matches(kind.names())
						&& Files.exists(path))
				.findFirst()
				.ifPresent(path -> {
					throw kind.refusal(path);
				});
		}
	}

	/** Throws if a file that is no valid SavedModel is a frozen graph instead. */
	public static void refuseFrozenGraph(Path file) {
		try (InputStream in = Files.newInputStream(file)) {
			if (GraphDef.parseFrom(in).getNodeList().stream().anyMatch(node -> !node.getOp().isEmpty())) {
				throw FROZEN_GRAPH.refusal(file);
			}
		}
		catch (IOException somethingElse) {
			// The caller says that the file is damaged.
		}
	}

	private record Kind(String names, String predicate, String fix) {

		ModelLoadException refusal(Path path) {
			return new ModelLoadException(StatusCode.INVALID_ARGUMENT,
					ModelFolders.absolute(path) + " " + this.predicate + ". It is not a SavedModel.",
					this.fix.formatted(ModelFolders.name(path)), null);
		}

	}

}
