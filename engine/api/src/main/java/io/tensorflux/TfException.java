package io.tensorflux;

import org.jspecify.annotations.Nullable;

/**
 * The base of Tensorflux's own exceptions, and the type of a failure inside TensorFlow.
 * The message is the {@link #problem()} followed by the {@link #fix()}.
 */
public class TfException extends RuntimeException {

	private static final long serialVersionUID = 1L;

	private final StatusCode code;

	private final String problem;

	private final String fix;

	/** Makes an exception with no cause. */
	public TfException(StatusCode code, String problem, String fix) {
		this(code, problem, fix, null);
	}

	/** Makes an exception. The fix may be empty. */
	public TfException(StatusCode code, String problem, String fix, @Nullable Throwable cause) {
		super((problem + " " + fix).strip(), cause);
		this.code = code;
		this.problem = problem;
		this.fix = fix;
	}

	/** Returns the code that TensorFlow gave, or would give for such a mistake. */
	public StatusCode code() {
		return this.code;
	}

	/** Returns what was expected and what came. */
	public String problem() {
		return this.problem;
	}

	/** Returns what to do about it, or an empty string. */
	public String fix() {
		return this.fix;
	}

}
