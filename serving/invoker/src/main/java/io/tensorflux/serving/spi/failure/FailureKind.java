package io.tensorflux.serving.spi.failure;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

/**
 * The one table from a failure to what it means for the caller. HTTP's and gRPC's
 * statuses, the outcome in the meters, and whether a record or a row is set aside as bad
 * all follow from it.
 */
public enum FailureKind {

	/** The input is wrong, whatever the state of the server. */
	BAD_INPUT(400, "error"),

	/** The input asks for something that the model can never do. */
	UNSUPPORTED(501, "error"),

	/** The server is not in the state that the request needs. */
	WRONG_STATE(400, "error"),

	UNAUTHENTICATED(401, "error"), FORBIDDEN(403, "error"), NOT_FOUND(404, "error"), CONFLICT(409, "error"),

	/** TensorFlow ran out of memory or of another resource. */
	EXHAUSTED(429, "error"),

	/** The server has no room now, but the same request may succeed later. */
	BUSY(503, "refused"),

	/** The request or its answer is past a limit, and will be again. */
	TOO_LARGE(413, "refused"),

	LATE_BODY(408, "refused"), UNKNOWN_ENCODING(415, "refused"), TIMEOUT(504, "timeout"), CANCELLED(499, "cancelled"),

	/** The model or the server is at fault. */
	INTERNAL(500, "error");

	private final int httpStatus;

	private final String outcome;

	FailureKind(int httpStatus, String outcome) {
		this.httpStatus = httpStatus;
		this.outcome = outcome;
	}

	public static FailureKind of(Throwable failure) {
		if (failure instanceof RefusedException refusal) {
			return refusal.kind;
		}
		return switch ((failure instanceof TfException known) ? known.code() : StatusCode.INTERNAL) {
			case INVALID_ARGUMENT, OUT_OF_RANGE -> BAD_INPUT;
			case UNIMPLEMENTED -> UNSUPPORTED;
			case FAILED_PRECONDITION -> WRONG_STATE;
			case UNAUTHENTICATED -> UNAUTHENTICATED;
			case PERMISSION_DENIED -> FORBIDDEN;
			case NOT_FOUND -> NOT_FOUND;
			case ALREADY_EXISTS, ABORTED -> CONFLICT;
			case RESOURCE_EXHAUSTED -> EXHAUSTED;
			case UNAVAILABLE -> BUSY;
			case DEADLINE_EXCEEDED -> TIMEOUT;
			case CANCELLED -> CANCELLED;
			case UNKNOWN, INTERNAL, DATA_LOSS -> INTERNAL;
		};
	}

	/** Returns gRPC's code, which tells more failures apart than the kind does. */
	public static StatusCode grpcCode(Throwable failure) {
		StatusCode own = (failure instanceof TfException known) ? known.code() : StatusCode.INTERNAL;
		return (of(failure) == TOO_LARGE) ? StatusCode.RESOURCE_EXHAUSTED : own;
	}

	public int httpStatus() {
		return this.httpStatus;
	}

	/** Returns the value of the meters' {@code outcome} tag. */
	public String outcome() {
		return this.outcome;
	}

	/** Tells whether the input is to blame, which is the only reason to set it aside. */
	public boolean isInputsFault() {
		return this == BAD_INPUT || this == UNSUPPORTED;
	}

}
