package io.tensorflux.serving.spi;

import java.util.Optional;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;

import io.tensorflux.FunctionSignature;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensors;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.CallStatistics;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.InputSpecs;

/** One function of one version, with its queue. Both end with the version. */
public interface ServedFunction {

	FunctionId id();

	/** Returns the function, to read its graph. Call it through the {@link Invoker}. */
	GraphFunction function();

	/** Returns the signature without tracing, so that an event loop may ask. */
	FunctionSignature signature();

	/** Returns the inputs without tracing. */
	InputSpecs inputSpecs();

	/** Tells whether it parses its only input as serialized {@code tf.Example}s. */
	boolean takesWholeExamples();

	CallStatistics statistics();

	BatchOptions options();

	BatchingStatus batchingStatus();

	/**
	 * Tells whether it is known to change no state, or the user says that its rows are
	 * independent. Until then, keep its calls in order.
	 */
	boolean isStateless();

	/**
	 * Tells whether each row of these arguments gets the answer that it would get alone.
	 * It may trace, and throws if they do not fit the function.
	 */
	boolean keepsRowsApart(Tensors arguments);

	/** Tells the same of arguments among which some lack a batch axis, and are shared. */
	boolean keepsItemsApart(Tensors arguments);

	/** Returns how many inputs of one shape a stream should put into one call. */
	int chunkSize();

	/** Throws if a single call would be refused, so that nobody decodes it in vain. */
	void requireRoom();

	/** Returns what a front end keeps under that key, such as its codec. */
	<T> T attachment(Object key, Class<T> type, Supplier<T> create);

	/** Returns inputs that it answered during admission, which may be a real request. */
	Optional<Tensors> exampleInputs();

	void setExampleInputs(Tensors inputs);

	/** Returns made-up inputs that it answered, which anyone may see. */
	Optional<Tensors> publicExample();

	void setPublicExample(Tensors inputs);

	/** Throws if a value to pad an input with does not suit its type. */
	void checkPadding();

	/** Whether rows may share a batch, which is null while undecided, and why. */
	record BatchingStatus(@Nullable Boolean batched, String reason) {
	}

}
