package io.tensorflux.autoconfigure;

import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;

import io.tensorflux.web.internal.InvalidInputAdvice;

/**
 * Has the application's own controllers answer 400 for input that a function refuses. It
 * adds no route.
 */
@AutoConfiguration
@ConditionalOnClass(InvalidInputAdvice.class)
@ConditionalOnWebApplication
public final class TensorfluxControllerAutoConfiguration {

	@Bean
	InvalidInputAdvice tfInvalidInputAdvice() {
		return new InvalidInputAdvice();
	}

}
