package io.tensorflux.reactive;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.time.temporal.ChronoUnit;

/**
 * Says how an {@code Instant}, {@code LocalDate}, {@code OffsetDateTime} or
 * {@code Duration} is counted in a tensor of numbers: in whole units, rounded down, since
 * the start of 1970 in UTC. On a client's method, it applies to the result.
 */
@Target({ ElementType.RECORD_COMPONENT, ElementType.PARAMETER, ElementType.FIELD, ElementType.METHOD })
@Retention(RetentionPolicy.RUNTIME)
@Documented
public @interface TfUnit {

	/** The unit, from nanoseconds to days. */
	ChronoUnit value();

}
