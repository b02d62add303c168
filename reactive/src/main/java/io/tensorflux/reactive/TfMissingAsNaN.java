package io.tensorflux.reactive;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Sends a null or an empty {@code Optional} to a float input as NaN, for a model that was
 * trained to take it so. That holds for a lone number and for the numbers in a list, and
 * comes before an input's default. It marks one field or parameter, or on a
 * {@link TfClient} all that go to float inputs.
 */
@Target({ ElementType.TYPE, ElementType.RECORD_COMPONENT, ElementType.PARAMETER, ElementType.FIELD,
		ElementType.METHOD })
@Retention(RetentionPolicy.RUNTIME)
@Documented
public @interface TfMissingAsNaN {

}
