package io.tensorflux.serving.internal;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.UnaryOperator;

import org.jspecify.annotations.Nullable;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfException;
import io.tensorflux.serving.spi.CallInterceptor;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invocation;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.LeasedVersion;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.ContextThreads;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.Lease;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.spi.ManagedFunction;

/** Holds one context's scheduler, interceptors and batching options. */
public final class DefaultInvoker implements Invoker {

	public static final Invoker WITHOUT_CONTEXT = new DefaultInvoker(ContextThreads.withoutContext(), List.of());

	private final ContextThreads contextThreads;

	private final ServingThreads threads;

	private final CallScheduler scheduler;

	private final List<CallInterceptor> interceptors;

	private final Map<String, UnaryOperator<BatchOptions>> overrides = new ConcurrentHashMap<>();

	private volatile Function<String, BatchOptions> optionsByName = name -> BatchOptions.DEFAULTS;

	private DefaultInvoker(ContextThreads threads, List<CallInterceptor> builtIn) {
		this.contextThreads = threads;
		this.threads = new ServingThreads(threads);
		this.scheduler = new CallScheduler(Clock.of(threads), this.threads, this.threads,
				Runtime.getRuntime().availableProcessors());
		this.interceptors = new CopyOnWriteArrayList<>(builtIn);
		threads.onClose(this.scheduler::close);
	}

	/** Its built-in interceptor tells the context's listeners, which keep the meters. */
	public static DefaultInvoker of(ManagedContext context) {
		return context.attachment(DefaultInvoker.class, () -> {
			CallListener listener = context.listener();
			CallInterceptor reporter = (function, inputs, options) -> ((ScheduledFunction) function).counters
				.track(function.function(), listener.started(function.id(), options.parentObservation()));
			return new DefaultInvoker(context.threads(), List.of(CallInterceptor.ignoringOutputs(reporter)));
		});
	}

	@Override
	public ContextThreads threads() {
		return this.contextThreads;
	}

	@Override
	public void configure(Function<String, BatchOptions> byName) {
		this.optionsByName = byName;
	}

	@Override
	public UnaryOperator<BatchOptions> override(String model, UnaryOperator<BatchOptions> change) {
		return Objects.requireNonNullElse(this.overrides.put(model, change), UnaryOperator.identity());
	}

	@Override
	public void addInterceptor(CallInterceptor interceptor) {
		this.interceptors.add(interceptor);
	}

	/** Tells whether any interceptor has been added to a context's built-in one. */
	boolean hasInterceptors() {
		return this.interceptors.size() > 1;
	}

	@Override
	public Invocation prepare(CallTarget target, CallOptions options,
			Function<LeasedVersion, List<CallInput>> decoder) {
		Lease<ModelVersion> lease = target.selector().lease(target.model());
		FunctionChoice choice = new FunctionChoice(lease.get(), target);
		try {
			List<CallInput> inputs = decoder.apply(choice);
			return new ScheduledCall(choice.function(), inputs, options, lease::close, this.interceptors);
		}
		catch (RuntimeException | Error failure) {
			// Interceptors hear of a failed call, so that bad input shows in the meters.
			try {
				new ScheduledCall(choice.probableFunction(), List.of(CallInput.failed(failure)), options, lease::close,
						this.interceptors)
					.refuse(failure);
			}
			catch (TfException noSuchFunction) {
				lease.close();
			}
			throw failure;
		}
	}

	@Override
	public CallResult runUnobserved(GraphFunction function, List<CallInput> inputs, CallOptions options) {
		return new ScheduledCall(served(function), inputs, options, () -> {
		}, List.of()).await();
	}

	@Override
	public ScheduledFunction served(GraphFunction function) {
		return (function instanceof ManagedFunction managed)
				? managed.attachment(ScheduledFunction.class, () -> of(managed.context()).schedule(function))
				: schedule(function);
	}

	private ScheduledFunction schedule(GraphFunction function) {
		return new ScheduledFunction(function, this.scheduler,
				name -> this.overrides.getOrDefault(name, UnaryOperator.identity())
					.apply(this.optionsByName.apply(name)));
	}

	@Override
	public List<FunctionId> stuckCalls() {
		return this.scheduler.stuckCalls();
	}

	@Override
	public void wakeWorker() {
		this.threads.wakeEarly();
	}

	/** Remembers which of the version's functions a decoder has asked for. */
	private final class FunctionChoice implements LeasedVersion {

		private final ModelVersion version;

		private final CallTarget target;

		private @Nullable ScheduledFunction chosen;

		FunctionChoice(ModelVersion version, CallTarget target) {
			this.version = version;
			this.target = target;
		}

		@Override
		public ModelVersion version() {
			return this.version;
		}

		@Override
		public ScheduledFunction function() {
			return (this.chosen != null) ? this.chosen : function(this.target.signature());
		}

		@Override
		public ScheduledFunction function(String signature) {
			GraphFunction function = signature.equals(this.target.signature()) ? this.target.functionOf(this.version)
					: this.version.function(signature);
			this.chosen = (this.version instanceof SingleFunctionModel single) ? single.scheduledBy(DefaultInvoker.this)
					: served(function);
			return this.chosen;
		}

		/** Returns the function that a request was meant for, if decoding failed. */
		ScheduledFunction probableFunction() {
			return (this.chosen != null) ? this.chosen : function(VersionSelector.usualSignature(this.version));
		}

	}

}
