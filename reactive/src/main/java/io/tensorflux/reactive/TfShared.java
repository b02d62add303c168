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
 * <p>
 * A list stays whole even past the limit on a batch's rows, and an empty one runs
 * nothing. It is split only where the graph proves that safe: past the limit on a batch's
 * bytes, if its items differ in length, or to give each item its own {@link Outcome}.
 * Without that proof, different lengths are an error, and an error inside the model fails
 * all items.
 */
@Target(ElementType.PARAMETER)
@Retention(RetentionPolicy.RUNTIME)
@Documented
public @interface TfShared {

}
