package io.tensorflux.spi;

import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;

/** A signature of a loaded SavedModel. Its graph does not depend on the arguments. */
public interface SavedSignature extends ManagedFunction, Optimizable {

	/** Returns the folder with the files of its version. */
	Path folder();

	/** Returns the type of an op that changes state or draws random numbers, if any. */
	Optional<String> stateWriter();

	/** Returns the proof for its required inputs in their declared shapes. */
	RowProof rowProof();

	/** Returns a function that computes only those outputs. */
	SavedSignature returningOnly(Set<String> outputs);

}
