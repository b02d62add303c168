package io.tensorflux.reactive;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

import io.tensorflux.serving.Explanation;

/**
 * Marks the row that a method's {@link Explanation} compares with, such as a typical
 * payment. Without such a parameter, or if it is null, the version's own baseline is
 * used.
 */
@Target(ElementType.PARAMETER)
@Retention(RetentionPolicy.RUNTIME)
@Documented
public @interface TfBaseline {

}
