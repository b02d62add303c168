package io.tensorflux.reactive;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

import io.tensorflux.serving.Explanation;

/** Chooses which number of the answer a method's {@link Explanation} is about. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@Documented
public @interface TfExplain {

	/** The output. By default it is the only one, or else the only one of floats. */
	String output() default "";

	/** Its element within a row. By default it is the highest in each row's answer. */
	int index() default -1;

}
