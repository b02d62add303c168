package io.tensorflux.serving.internal;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;

import org.jspecify.annotations.Nullable;

import io.tensorflux.DType;
import io.tensorflux.FunctionSignature;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.serving.spi.CallInterceptor;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallStatistics;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.RowProof;

/**
 * A function with its options, its queue and its batching decision. It gives the
 * scheduler one way to call a function, whether the engine or the user made it.
 */
final class ScheduledFunction implements ServedFunction {

	private static final CallListener NO_LISTENER = new CallListener() {
	};

	private static final RowProof NO_GRAPH = RowProof.unknown("it has no graph to read");

	final CallCounters counters = new CallCounters();

	final FunctionQueue queue;

	final CallScheduler scheduler;

	final BatchingDecision decision;

	/** The function if the engine made it, or null for a user's own. */
	final @Nullable ManagedFunction managed;

	final CallListener listener;

	/** The context's limit for one run, or zero for none. */
	final Duration timeout;

	/** The inputs without a batch axis, if there are others that have one. */
	private final Set<String> sharedInputs;

	private final GraphFunction function;

	private final FunctionId id;

	private final BatchOptions options;

	private final Map<Object, Object> attachments = new ConcurrentHashMap<>();

	private volatile @Nullable Tensors exampleInputs;

	private volatile @Nullable Tensors publicExample;

	private volatile @Nullable FunctionSignature usersSignature;

	ScheduledFunction(GraphFunction function, CallScheduler scheduler, Function<String, BatchOptions> optionsByName) {
		ManagedFunction ours = (function instanceof ManagedFunction made) ? made : null;
		this.function = function;
		this.managed = ours;
		this.scheduler = scheduler;
		this.id = (ours != null) ? ours.id() : FunctionId.traced(function.name());
		this.listener = (ours != null) ? ours.context().listener() : NO_LISTENER;
		this.timeout = (ours != null) ? ours.context().sessionOptions().timeout() : Duration.ZERO;
		this.options = optionsByName.apply(Objects.requireNonNullElse(this.id.model(), this.id.function()));
		List<TensorSpec> inputs = (ours != null) ? ours.inputSpecs().specs() : List.of();
		this.sharedInputs = inputs.stream().noneMatch(Rows::hasBatchAxis) ? Set.of()
				: inputs.stream()
					.filter(input -> !Rows.hasBatchAxis(input))
					.map(TensorSpec::name)
					.collect(Collectors.toUnmodifiableSet());
		this.decision = new BatchingDecision(this);
		this.queue = new FunctionQueue(this);
	}

	@Override
	public FunctionId id() {
		return this.id;
	}

	@Override
	public GraphFunction function() {
		return this.function;
	}

	@Override
	public FunctionSignature signature() {
		FunctionSignature known = (this.managed != null) ? this.managed.knownSignature() : this.usersSignature;
		if (known == null) {
			known = this.function.signature();
			this.usersSignature = known;
		}
		return known;
	}

	@Override
	public InputSpecs inputSpecs() {
		return (this.managed != null) ? this.managed.inputSpecs() : InputSpecs.of(signature().inputs());
	}

	@Override
	public boolean takesWholeExamples() {
		return inputSpecs().only().filter(input -> input.type() == DType.STRING).isPresent()
				&& !ExampleFeatures.of(this.function).isEmpty();
	}

	@Override
	public CallStatistics statistics() {
		return this.counters.read();
	}

	@Override
	public BatchOptions options() {
		return this.options;
	}

	@Override
	public BatchingStatus batchingStatus() {
		return this.decision.status();
	}

	@Override
	public boolean isStateless() {
		return this.decision.isStateless();
	}

	@Override
	public boolean keepsRowsApart(Tensors arguments) {
		return Collections.disjoint(this.sharedInputs, arguments.names()) && keepsItemsApart(arguments);
	}

	@Override
	public boolean keepsItemsApart(Tensors arguments) {
		return this.decision.sharing(arguments) == BatchingDecision.Sharing.FREE;
	}

	@Override
	public int chunkSize() {
		return (isStateless() && this.decision.mayMerge()) ? this.options.maxRows() : 1;
	}

	@Override
	public void requireRoom() {
		this.queue.requireRoom();
	}

	@Override
	public <T> T attachment(Object key, Class<T> type, Supplier<T> create) {
		Object kept = this.attachments.get(key);
		return type.cast((kept != null) ? kept : this.attachments.computeIfAbsent(key, absent -> create.get()));
	}

	@Override
	public Optional<Tensors> exampleInputs() {
		return Optional.ofNullable(this.exampleInputs);
	}

	@Override
	public void setExampleInputs(Tensors inputs) {
		this.exampleInputs = inputs;
	}

	@Override
	public Optional<Tensors> publicExample() {
		return Optional.ofNullable(this.publicExample);
	}

	@Override
	public void setPublicExample(Tensors inputs) {
		this.publicExample = inputs;
	}

	@Override
	public void checkPadding() {
		for (TensorSpec input : signature().inputs()) {
			String text = this.options.padding().get(input.name());
			if (text != null) {
				Padding.value(input.name(), text, Objects.requireNonNull(input.type()));
			}
		}
	}

	/** Marks the shared tensors, and asks for the outputs that interceptors read too. */
	List<CallInput> complete(List<CallInput> given, List<CallInterceptor> interceptors) {
		List<CallInput> inputs = new ArrayList<>(given.size());
		Set<String> asked = null;
		Set<String> needed = null;
		for (CallInput input : given) {
			if (!Objects.equals(input.outputs(), asked)) {
				asked = input.outputs();
				needed = (asked != null) ? neededOutputs(asked, interceptors) : null;
			}
			inputs.add(input.withShared(this.sharedInputs).withOutputs(needed));
		}
		return inputs;
	}

	private @Nullable Set<String> neededOutputs(Set<String> asked, List<CallInterceptor> interceptors) {
		List<TensorSpec> outputs = signature().outputs();
		Set<String> needed = new HashSet<>(asked);
		for (CallInterceptor interceptor : interceptors) {
			for (TensorSpec output : outputs) {
				if (interceptor.readsOutput(this, output.name())) {
					needed.add(output.name());
				}
			}
		}
		return (needed.size() < outputs.size()) ? needed : null;
	}

	/** Makes one call on the parts, joined along their first axis. */
	Tensors run(List<Tensors> parts, boolean checkShapes, CallControl control) {
		return (this.managed != null) ? this.managed.run(parts, checkShapes, control)
				: this.function.call((parts.size() == 1) ? parts.get(0) : Rows.join(parts, Tensor::concat));
	}

	RowProof rowProof(Tensors arguments, boolean exact) {
		return (this.managed != null) ? this.managed.rowProof(arguments, exact) : NO_GRAPH;
	}

	@Override
	public String toString() {
		return this.function.toString();
	}

}
