package io.tensorflux.serving.spi.failure;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

/** A request that is past one of the server's limits, which its kind names. */
public final class RefusedException extends TfException {

	private static final long serialVersionUID = 1L;

	final FailureKind kind;

	public RefusedException(FailureKind kind, String problem, String fix) {
		super(StatusCode.UNAVAILABLE, problem, fix);
		this.kind = kind;
	}

}
