package io.tensorflux.autoconfigure;

import java.lang.System.Logger.Level;

import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.bind.annotation.ExceptionHandler;

import io.tensorflux.InvalidInputException;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.serving.spi.failure.FailureKind;

/**
 * Has the application's own controllers answer 400 for input that a function refuses,
 * such as an upload that is no picture. The application's own handlers come first.
 */
@AutoConfiguration
@ConditionalOnClass(ProblemDetail.class)
@ConditionalOnWebApplication
public final class TensorfluxControllerAutoConfiguration {

	@ControllerAdvice(name = "tfInvalidInputAdvice")
	@ConditionalOnMissingBean(name = "tfInvalidInputAdvice")
	@Order(Ordered.LOWEST_PRECEDENCE)
	static final class InvalidInputAdvice {

		private static final System.Logger LOG = System.getLogger(InvalidInputException.class.getName());

		@ExceptionHandler
		ProblemDetail badRequest(InvalidInputException refusal) {
			// The problem names models and source lines, which clients need not see.
			LOG.log(Level.DEBUG, "A controller's input was refused", ErrorText.withoutValues(refusal));
			return ProblemDetail.forStatusAndDetail(HttpStatus.valueOf(FailureKind.of(refusal).httpStatus()),
					"The input cannot be used. " + refusal.fix());
		}

	}

}
