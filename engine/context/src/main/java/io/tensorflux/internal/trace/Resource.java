package io.tensorflux.internal.trace;

import java.util.List;

import org.tensorflow.proto.NodeDef;

import io.tensorflux.InvalidInputException;
import io.tensorflux.internal.capi.Handle;
import io.tensorflux.internal.capi.NativeRuntime;

/**
 * State that the context owns, such as a variable. A trace receives its handle as a
 * hidden argument.
 */
public interface Resource {

	/** Returns the op that makes the handle, or a placeholder that describes it. */
	NodeDef definition();

	/**
	 * Returns the handle, creating the state if it does not exist. Unless it is a
	 * {@link ModelPart}, it stays valid as long as the runtime.
	 */
	Handle handle();

	NativeRuntime runtime();

	/**
	 * Returns what a copy is filled with: a value, or the keys and values of a table. The
	 * caller closes them.
	 */
	default List<Handle> contents() {
		throw new InvalidInputException("The " + this + " cannot be copied.", "Use a function without it.");
	}

}
