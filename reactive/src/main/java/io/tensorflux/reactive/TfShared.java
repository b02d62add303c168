package io.tensorflux.reactive;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a parameter that all rows of a call share, such as the user for whom items are
 * ranked. The one other parameter holds the items. An input without a batch axis gets the
 * shared value once, and an input with one gets it for each item.
 * <p>
 * A collection or an array of items is one call of the model, so the model may compare
 * them. Each item of a stream gets the answer that it would get alone.
 */
@Target(ElementType.PARAMETER)
@Retention(RetentionPolicy.RUNTIME)
@Documented
public @interface TfShared {

}
