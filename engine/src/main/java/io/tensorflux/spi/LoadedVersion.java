package io.tensorflux.spi;

import java.util.List;
import java.util.SortedMap;

import org.tensorflow.proto.SignatureDef;

import io.tensorflux.ModelVersion;

/** A SavedModel that is loaded into a session. */
public interface LoadedVersion extends ModelVersion {

	@Override
	SavedSignature function(String signature);

	/** Returns the signatures as they are stored, with those that Python hides. */
	SortedMap<String, SignatureDef> storedSignatures();

	/** Returns the signatures that can be called. */
	List<SavedSignature> callable();

	/** Refuses new calls without waiting. The last running call frees the model. */
	void free();

}
