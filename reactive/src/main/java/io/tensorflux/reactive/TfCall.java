package io.tensorflux.reactive;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Chooses what a method of a {@link TfClient} calls. What a method leaves unset is taken
 * from the annotation on its interface; the version and the label count as one setting.
 */
@Target({ ElementType.METHOD, ElementType.TYPE })
@Retention(RetentionPolicy.RUNTIME)
@Documented
public @interface TfCall {

	/** The model's signature; by default {@code serving_default}. */
	String signature() default "";

	/** The model's version; by default the highest, or one of the model's split. */
	long version() default -1;

	/** A label that names a version. */
	String label() default "";

	/**
	 * How long a caller waits for an answer; by default the model's deadline. Work that
	 * has not started by then is not run.
	 */
	long deadlineMillis() default 0;

}
