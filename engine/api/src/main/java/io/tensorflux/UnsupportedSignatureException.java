package io.tensorflux;

/**
 * A signature cannot be called here: it needs an op that cannot run, or takes or gives
 * something that a {@link Tensor} cannot hold. The model's other signatures still work.
 */
public final class UnsupportedSignatureException extends TfException {

	private static final long serialVersionUID = 1L;

	/** Makes an exception with the code {@code UNIMPLEMENTED}. */
	public UnsupportedSignatureException(String problem, String fix) {
		super(StatusCode.UNIMPLEMENTED, problem, fix);
	}

}
