package io.tensorflux.binding.internal;

/** A Java type can never stand for a tensor. The message says why. */
final class MisfitException extends RuntimeException {

	private static final long serialVersionUID = 1L;

	MisfitException(String reason) {
		super(reason, null, false, false);
	}

}
