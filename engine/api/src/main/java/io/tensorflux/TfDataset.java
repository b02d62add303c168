package io.tensorflux;

import java.util.List;
import java.util.stream.Stream;

/**
 * The elements of a dataset that a function returns. It holds nothing native: each
 * iteration calls the function and starts from the beginning.
 * <p>
 * An iteration is freed at its end, on an error, when its stream is closed, or, if it is
 * abandoned, by the garbage collector or with the context. Waiting for an element ends as
 * a call does.
 */
public interface TfDataset extends Iterable<Tensors> {

	/** Returns what each element consists of. */
	List<TensorSpec> element();

	/** Starts an iteration. Close the stream to free it at once. */
	Stream<Tensors> stream();

}
