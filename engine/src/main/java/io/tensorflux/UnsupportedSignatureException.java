package io.tensorflux;

/**
 * A signature takes or gives something other than dense tensors. The model's other
 * signatures still work.
 */
public final class UnsupportedSignatureException extends TfException {

	private static final long serialVersionUID = 1L;

	/** Makes an exception with the code {@code UNIMPLEMENTED}. */
	public UnsupportedSignatureException(String problem, String fix) {
		super(StatusCode.UNIMPLEMENTED, problem, fix);
	}

}
