package io.tensorflux.reactive;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Names the tensor or feature behind a field or a parameter, or the output that a
 * client's method returns. On an enum constant, it gives the string that stands for it,
 * or its code in a tensor of numbers, as in {@code @TfName("7995")}. Without it,
 * {@code cardAgeDays} matches {@code card_age_days}. Give a code to every constant of an
 * enum, or to none.
 */
@Target({ ElementType.RECORD_COMPONENT, ElementType.PARAMETER, ElementType.FIELD, ElementType.METHOD })
@Retention(RetentionPolicy.RUNTIME)
@Documented
public @interface TfName {

	/** The exact name. */
	String value();

}
