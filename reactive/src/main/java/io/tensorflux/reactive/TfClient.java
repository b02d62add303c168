package io.tensorflux.reactive;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.serving.TfConverter;

/**
 * Marks an interface as a typed client of a model or of fully declared
 * {@code @TfFunction}s. It is found like a component, becomes a bean, and is checked
 * against the signature at start-up.
 * <p>
 * A method takes one row and returns one: a record, bean, data class or map with a field
 * for each input or output, or a lone value where there is only one. Inputs may also be
 * separate parameters, and {@link Tensors} stands for a whole row. Values are numbers,
 * booleans, strings, enums, times, UUIDs, arrays and collections of those,
 * {@link Tensor}s, and whatever a {@link TfConverter} adds.
 * <p>
 * A collection, {@code Flux} or Kotlin {@code Flow} holds many rows, and an
 * {@link Outcome} for each keeps one bad row from failing the rest. A {@code Mono}, a
 * {@code CompletableFuture} or {@code suspend} makes the call asynchronous. Any other
 * method blocks, and throws on a non-blocking thread.
 * <p>
 * A method from {@code List<Float>} to {@code List<Float>} takes many rows if those fit
 * the model, and one vector otherwise. The error for a bad row names its index, counted
 * from 0. Methods may come from a generic base interface.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Documented
public @interface TfClient {

	/**
	 * The name of a model, of a function, or of a bean whose functions are named like the
	 * methods.
	 */
	String value();

}
