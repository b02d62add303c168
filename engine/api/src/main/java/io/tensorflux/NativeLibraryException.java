package io.tensorflux;

import org.jspecify.annotations.Nullable;

/** TensorFlow's native library could not be found, unpacked or loaded. */
public final class NativeLibraryException extends TfException {

	private static final long serialVersionUID = 1L;

	/** Makes an exception with the code {@code FAILED_PRECONDITION}. */
	public NativeLibraryException(String problem, String fix) {
		super(StatusCode.FAILED_PRECONDITION, problem, fix);
	}

	/** Makes one with a cause. */
	public NativeLibraryException(String problem, String fix, @Nullable Throwable cause) {
		super(StatusCode.FAILED_PRECONDITION, problem, fix, cause);
	}

}
