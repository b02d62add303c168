package io.tensorflux.web.internal;

import java.util.function.Supplier;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

/** A request that is past a limit, with the status that says so. */
public final class RefusedException extends TfException {

	private static final long serialVersionUID = 1L;

	final int status;

	public RefusedException(int status, String problem, String fix) {
		super(StatusCode.UNAVAILABLE, problem, fix);
		this.status = status;
	}

	/** Tells whether the same request could succeed later. */
	public boolean mayPass() {
		return this.status == 503;
	}

	public static RefusedException tooLarge(String what, long limit) {
		return new RefusedException(413, what + " is larger than the limit of " + limit + " bytes.",
				"Send fewer rows at once, use :stream, or raise tensorflux.web.max-body-size.");
	}

	/**
	 * The budget goes by estimates, and a model's answer has any size, so the heap can
	 * still run out.
	 */
	public static <T> T ifOutOfMemory(Supplier<T> work) {
		try {
			return work.get();
		}
		catch (OutOfMemoryError full) {
			throw new RefusedException(503, "The server has no memory for this request.",
					"Send fewer rows at once, or try again later.");
		}
	}

}
