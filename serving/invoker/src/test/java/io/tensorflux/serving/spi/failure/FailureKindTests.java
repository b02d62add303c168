package io.tensorflux.serving.spi.failure;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

import static org.assertj.core.api.Assertions.assertThat;

class FailureKindTests {

	@ParameterizedTest
	@CsvSource({ "INVALID_ARGUMENT, 400, error, true", "OUT_OF_RANGE, 400, error, true",
			"UNIMPLEMENTED, 501, error, true", "FAILED_PRECONDITION, 400, error, false",
			"UNAUTHENTICATED, 401, error, false", "PERMISSION_DENIED, 403, error, false",
			"NOT_FOUND, 404, error, false", "ALREADY_EXISTS, 409, error, false", "ABORTED, 409, error, false",
			"RESOURCE_EXHAUSTED, 429, error, false", "CANCELLED, 499, cancelled, false",
			"UNAVAILABLE, 503, refused, false", "DEADLINE_EXCEEDED, 504, timeout, false", "UNKNOWN, 500, error, false",
			"INTERNAL, 500, error, false", "DATA_LOSS, 500, error, false" })
	void eachCodeMeansOneThingEverywhere(StatusCode code, int status, String outcome, boolean isInputsFault) {
		TfException failure = new TfException(code, "It failed.", "");
		assertThat(FailureKind.of(failure)).returns(status, FailureKind::httpStatus)
			.returns(outcome, FailureKind::outcome)
			.returns(isInputsFault, FailureKind::isInputsFault);
		assertThat(FailureKind.grpcCode(failure)).isEqualTo(code);
	}

	@ParameterizedTest
	@CsvSource({ "BUSY, 503, UNAVAILABLE", "TOO_LARGE, 413, RESOURCE_EXHAUSTED" })
	void aRefusalTellsWhetherToTryAgain(FailureKind kind, int status, StatusCode grpcCode) {
		TfException refusal = new RefusedException(kind, "It is refused.", "");
		assertThat(FailureKind.of(refusal)).returns(status, FailureKind::httpStatus)
			.returns("refused", FailureKind::outcome)
			.returns(false, FailureKind::isInputsFault);
		assertThat(FailureKind.grpcCode(refusal)).isEqualTo(grpcCode);
	}

	@Test
	void aForeignExceptionIsTheServersFault() {
		assertThat(FailureKind.of(new IllegalArgumentException())).isEqualTo(FailureKind.INTERNAL);
		assertThat(FailureKind.grpcCode(new IllegalArgumentException())).isEqualTo(StatusCode.INTERNAL);
	}

}
