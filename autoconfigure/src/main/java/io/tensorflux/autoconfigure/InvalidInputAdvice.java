package io.tensorflux.autoconfigure;

import java.lang.System.Logger.Level;

import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.bind.annotation.ExceptionHandler;

import io.tensorflux.InvalidInputException;
import io.tensorflux.serving.spi.failure.FailureKind;

/**
 * Answers 400 when one of the application's own controllers passes on input that a
 * function refuses, such as an upload that is no picture. The application's own handlers
 * come first.
 */
@ControllerAdvice
@Order(Ordered.LOWEST_PRECEDENCE)
final class InvalidInputAdvice {

	private static final System.Logger LOG = System.getLogger(InvalidInputException.class.getName());

	@ExceptionHandler
	ProblemDetail badRequest(InvalidInputException refusal) {
		// The problem names models and source lines, which clients need not see.
		LOG.log(Level.DEBUG, "A controller's input was refused", refusal);
		return ProblemDetail.forStatusAndDetail(HttpStatus.valueOf(FailureKind.of(refusal).httpStatus()),
				"The input cannot be used. " + refusal.fix());
	}

}
