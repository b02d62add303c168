package io.tensorflux.reactive;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

import io.tensorflux.Tensor;
import io.tensorflux.Tensors;

/**
 * Marks an interface as a typed client of a model or a fully declared
 * {@code @TfFunction}. It is found like a component, becomes a bean, and is checked
 * against the signature at start-up.
 * <p>
 * A method takes one row and returns one: a record with a component for each input or
 * output, or a lone value where there is only one. Inputs may also be separate
 * parameters. Values are primitives, strings, {@code byte[]}, arrays of those, or
 * {@link Tensor}s, and {@link Tensors} stands for a whole row. A {@code List} or
 * {@code Flux} holds many rows, and a {@code Mono} or {@code CompletableFuture} makes the
 * call asynchronous. A method that returns no {@code Flux}, {@code Mono} or
 * {@code CompletableFuture} blocks, and throws on a non-blocking thread.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Documented
public @interface TfClient {

	/** The name of the model or function. */
	String value();

}
