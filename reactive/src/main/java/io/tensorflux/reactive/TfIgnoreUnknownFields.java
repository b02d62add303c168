package io.tensorflux.reactive;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Lets the rows of a {@link TfClient} have fields that the model does not take, without
 * {@link TfIgnore} on each. A missing input still fails, and so does a field whose name
 * is close to that of an input left unused.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Documented
public @interface TfIgnoreUnknownFields {

}
