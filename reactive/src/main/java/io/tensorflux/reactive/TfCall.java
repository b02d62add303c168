package io.tensorflux.reactive;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

import io.tensorflux.ModelVersion;

/**
 * Chooses what a method of a {@link TfClient} calls. On the interface, it applies to each
 * method that has none of its own.
 */
@Target({ ElementType.METHOD, ElementType.TYPE })
@Retention(RetentionPolicy.RUNTIME)
@Documented
public @interface TfCall {

	/** The model's signature. */
	String signature() default ModelVersion.DEFAULT_SIGNATURE;

	/** The model's version; by default the highest. */
	long version() default -1;

	/** A label that names a version. */
	String label() default "";

	/**
	 * How long a caller waits for an answer; by default the model's deadline. Work that
	 * has not started by then is not run.
	 */
	long deadlineMillis() default 0;

}
