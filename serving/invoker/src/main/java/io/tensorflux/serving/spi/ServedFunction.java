package io.tensorflux.serving.spi;

import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;

import io.tensorflux.FunctionSignature;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensors;
import io.tensorflux.serving.internal.scheduling.CallScheduler;
import io.tensorflux.serving.internal.scheduling.FunctionAdapter;
import io.tensorflux.serving.internal.scheduling.FunctionQueue;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.BatchingStatus;
import io.tensorflux.serving.spi.batch.CallStatistics;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.InputSpecs;

/** One function of one version, with its queue. Both end with the version. */
public final class ServedFunction {

	final FunctionQueue queue;

	private final GraphFunction function;

	private final FunctionAdapter adapter;

	private final BatchOptions options;

	private final Map<Object, Object> attachments = new ConcurrentHashMap<>();

	private volatile @Nullable Tensors exampleInputs;

	ServedFunction(GraphFunction function, CallScheduler scheduler, Function<String, BatchOptions> optionsByName) {
		this.function = function;
		this.adapter = new FunctionAdapter(function);
		this.options = optionsByName.apply(Objects.requireNonNullElse(id().model(), id().function()));
		this.queue = new FunctionQueue(scheduler, this.adapter, this.options);
	}

	public FunctionId id() {
		return this.adapter.id;
	}

	/**
	 * Returns the function itself, to read its graph. Call it through the
	 * {@link Invoker}.
	 */
	public GraphFunction function() {
		return this.function;
	}

	/** Returns the signature without tracing, so that an event loop may ask. */
	public FunctionSignature signature() {
		return this.adapter.signature();
	}

	/** Returns the inputs without tracing. */
	public InputSpecs inputSpecs() {
		return this.adapter.inputSpecs();
	}

	public CallStatistics statistics() {
		return this.adapter.statistics;
	}

	public BatchOptions options() {
		return this.options;
	}

	public BatchingStatus batchingStatus() {
		return this.queue.decision().status();
	}

	/**
	 * Tells whether it is known to change no state. Until then, keep its calls in order.
	 */
	public boolean isStateless() {
		return this.queue.decision().isStateless();
	}

	/**
	 * Tells whether each row of these arguments gets the answer that it would get alone.
	 * It may trace, and throws if they do not fit the function.
	 */
	public boolean keepsRowsApart(Tensors arguments) {
		return this.queue.decision().allows(arguments);
	}

	/** Returns how many inputs of one shape a stream should put into one call. */
	public int chunkSize() {
		return (isStateless() && this.queue.decision().mayMerge()) ? this.options.maxRows() : 1;
	}

	/**
	 * Throws now if a single call would be refused, which spares decoding a large one.
	 */
	public void requireRoom() {
		this.queue.requireRoom();
	}

	/**
	 * Returns what a front end keeps under that key for this version, such as its codec.
	 */
	public <T> T attachment(Object key, Class<T> type, Supplier<T> create) {
		Object kept = this.attachments.get(key);
		return type.cast((kept != null) ? kept : this.attachments.computeIfAbsent(key, absent -> create.get()));
	}

	/**
	 * Returns inputs that it answered during admission: made-up ones, if it took those.
	 */
	public Optional<Tensors> exampleInputs() {
		return Optional.ofNullable(this.exampleInputs);
	}

	public void setExampleInputs(Tensors inputs) {
		this.exampleInputs = inputs;
	}

	/** Throws if a value to pad an input with does not suit its type. */
	public void checkPadding() {
		this.queue.checkPadding();
	}

	boolean isFor(GraphFunction other) {
		return this.function.equals(other);
	}

}
