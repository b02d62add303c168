package io.tensorflux;

/**
 * An argument has the wrong name, type, shape or value. When a call throws it, nothing
 * was run, unless it is about bytes that the graph could not decode, such as a damaged
 * picture.
 */
public final class InvalidInputException extends TfException {

	private static final long serialVersionUID = 1L;

	/** Makes an exception with the code {@code INVALID_ARGUMENT}. */
	public InvalidInputException(String problem, String fix) {
		super(StatusCode.INVALID_ARGUMENT, problem, fix);
	}

}
