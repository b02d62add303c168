package io.tensorflux.reactive;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks an enum constant that the model is meant not to know, such as {@code OTHER}. It
 * is sent like any other, but need not be in the vocabulary of its input. Without this
 * mark, a constant that the vocabulary lacks fails the client's check.
 * <p>
 * The check covers enums in lists and wrappers, and what a converter makes of each
 * constant. A constant in a {@code Map} is checked when a call brings it.
 */
@Target(ElementType.FIELD)
@Retention(RetentionPolicy.RUNTIME)
@Documented
public @interface TfUnknown {

}
