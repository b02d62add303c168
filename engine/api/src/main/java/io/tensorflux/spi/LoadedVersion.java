package io.tensorflux.spi;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;

import org.tensorflow.proto.SignatureDef;

import io.tensorflux.ModelVersion;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;

/** A SavedModel or an ONNX model that is loaded. */
public interface LoadedVersion extends ModelVersion {

	@Override
	SavedSignature function(String signature);

	/** Returns the signatures as they are stored, with those that Python hides. */
	SortedMap<String, SignatureDef> storedSignatures();

	/** Tells whether it is an ONNX model, which has no TensorFlow graph. */
	default boolean isOnnx() {
		return false;
	}

	/** Returns the signatures that can be called. */
	List<SavedSignature> callable();

	/** Returns why each of the other signatures cannot be called, by its name. */
	Map<String, TfException> unusable();

	/** Marks a signature as not callable. Do it before the version gets traffic. */
	void markUnusable(String signature, TfException reason);

	/** Returns the folder with its files, which is temporary for an archive. */
	Path folder();

	/**
	 * Rewrites its signatures into faster ones where that is safe. Do it once, before the
	 * version gets traffic. It throws if a lower precision moves answers too far.
	 * @param samples inputs to compare the graphs on, by the name of their signature
	 */
	void optimize(Map<String, List<Tensors>> samples, OptimizeOptions options);

	/** Throws if weights that its answers depend on hold NaN. */
	default void checkWeights() {
	}

	/** Throws if a file of it looks like a broken copy of an earlier version's. */
	default void checkAssetsAgainst(LoadedVersion earlier) {
	}

	/** Has something cleaned up once the model is freed. */
	void onFree(Runnable cleanUp);

	/** Refuses new calls without waiting. The last running call frees the model. */
	void free();

}
