package io.tensorflux;

import org.jspecify.annotations.Nullable;

/** The body of a traced function has a mistake. The message names the source line. */
public final class TraceException extends TfException {

	private static final long serialVersionUID = 1L;

	/** Makes an exception with the code {@code INVALID_ARGUMENT}. */
	public TraceException(String problem, String fix) {
		super(StatusCode.INVALID_ARGUMENT, problem, fix);
	}

	/** Makes one with a cause. */
	public TraceException(String problem, String fix, @Nullable Throwable cause) {
		super(StatusCode.INVALID_ARGUMENT, problem, fix, cause);
	}

}
