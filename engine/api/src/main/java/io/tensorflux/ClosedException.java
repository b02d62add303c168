package io.tensorflux;

/** Something was used after it, or its context, was closed. */
public final class ClosedException extends TfException {

	private static final long serialVersionUID = 1L;

	/** Makes an exception with the code {@code UNAVAILABLE}. */
	public ClosedException(String problem, String fix) {
		super(StatusCode.UNAVAILABLE, problem, fix);
	}

}
