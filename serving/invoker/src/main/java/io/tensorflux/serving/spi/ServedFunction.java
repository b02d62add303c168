package io.tensorflux.serving.spi;

import java.util.Optional;
import java.util.function.Supplier;

import io.tensorflux.FunctionSignature;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensors;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.BatchingStatus;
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

	/**
	 * Tells whether its only input is serialized {@code tf.Example}s, which it parses.
	 */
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

	/** Returns how many inputs of one shape a stream should put into one call. */
	int chunkSize();

	/**
	 * Throws now if a single call would be refused, which spares decoding a large one.
	 */
	void requireRoom();

	/**
	 * Returns what a front end keeps under that key for this version, such as its codec.
	 */
	<T> T attachment(Object key, Class<T> type, Supplier<T> create);

	/**
	 * Returns inputs that it answered during admission: made-up ones, if it took those.
	 */
	Optional<Tensors> exampleInputs();

	void setExampleInputs(Tensors inputs);

	/** Throws if a value to pad an input with does not suit its type. */
	void checkPadding();

}
