package io.tensorflux;

import org.jspecify.annotations.Nullable;

/** A SavedModel is missing, is some other kind of file, or was rejected by TensorFlow. */
public final class ModelLoadException extends TfException {

	private static final long serialVersionUID = 1L;

	/** Makes an exception that keeps TensorFlow's code. */
	public ModelLoadException(StatusCode code, String problem, String fix, @Nullable Throwable cause) {
		super(code, problem, fix, cause);
	}

}
