package io.tensorflux.spi;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import io.tensorflux.Tensor;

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

	/**
	 * Returns an object for each variable or table through which a call affects its later
	 * answers. All functions of a loaded model use the same object for the same state.
	 */
	default List<Object> carriedState() {
		return List.of();
	}

	/**
	 * Returns a function that leaves the model's variables alone. Each variable that this
	 * one changes is a further input there, and an output of the same name. If there are
	 * none, it returns this one.
	 * @throws UnsupportedSignatureException if it changes state that cannot be copied
	 */
	default SavedSignature withVariablesAsArguments() {
		return this;
	}

	/** Returns the saved values of the variables that have become its arguments. */
	default Map<String, Tensor> variableArguments() {
		return Map.of();
	}

}
