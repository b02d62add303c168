package io.tensorflux.autoconfigure;

import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.http.ProblemDetail;

/**
 * Has the application's own controllers answer 400 for input that a function refuses. It
 * adds no route.
 */
@AutoConfiguration
@ConditionalOnClass(ProblemDetail.class)
@ConditionalOnWebApplication
public final class TensorfluxControllerAutoConfiguration {

	@Bean
	@ConditionalOnMissingBean(name = "tfInvalidInputAdvice")
	InvalidInputAdvice tfInvalidInputAdvice() {
		return new InvalidInputAdvice();
	}

}
