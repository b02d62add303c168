package io.tensorflux;

/** TensorFlow's status codes, which are also gRPC's. */
public enum StatusCode {

	/** The call was cancelled. */
	CANCELLED,
	/** No other code fits. */
	UNKNOWN,
	/** An argument is wrong, whatever the state of the system. */
	INVALID_ARGUMENT,
	/** The timeout passed. */
	DEADLINE_EXCEEDED,
	/** Something named does not exist. */
	NOT_FOUND,
	/** A name is taken. */
	ALREADY_EXISTS,
	/** The process may not do this. */
	PERMISSION_DENIED,
	/** Memory or another resource ran out. */
	RESOURCE_EXHAUSTED,
	/** The system is not in the state that the call needs. */
	FAILED_PRECONDITION,
	/** A concurrent action ended the call. */
	ABORTED,
	/** Something was read past its end. */
	OUT_OF_RANGE,
	/** This is not supported. */
	UNIMPLEMENTED,
	/** An invariant was broken. */
	INTERNAL,
	/** The service cannot answer now. */
	UNAVAILABLE,
	/** Stored data is corrupt. */
	DATA_LOSS,
	/** Credentials are missing. */
	UNAUTHENTICATED

}
