package io.tensorflux.serving.spi;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.UnaryOperator;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.serving.internal.scheduling.CallScheduler;
import io.tensorflux.serving.internal.scheduling.ServingThreads;
import io.tensorflux.serving.internal.time.SystemClock;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.Lease;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.spi.ManagedFunction;

/**
 * The one way to a model. A front end decodes, calls this, and encodes. The invoker picks
 * a version and holds it until the call has ended, passes the call through the
 * interceptors, and hands it to the scheduler, which batches it and keeps its deadline.
 * <p>
 * Each context has one. It is safe to use from many threads.
 */
public final class Invoker {

	/** For users' own functions, which belong to no context and are not reported. */
	static final Invoker WITHOUT_CONTEXT = new Invoker(newScheduler(), List.of());

	private final CallScheduler scheduler;

	private final List<CallInterceptor> interceptors;

	private volatile Function<String, BatchOptions> optionsByName = name -> BatchOptions.DEFAULTS;

	private final Map<String, UnaryOperator<BatchOptions>> overrides = new ConcurrentHashMap<>();

	private volatile boolean hasInterceptors;

	Invoker(CallScheduler scheduler, List<CallInterceptor> builtIn) {
		this.scheduler = scheduler;
		this.interceptors = new CopyOnWriteArrayList<>(builtIn);
	}

	public static Invoker of(TfContext context) {
		ManagedContext managed = ManagedContext.of(context);
		return managed.attachment(Invoker.class,
				() -> new Invoker(newScheduler(), List.of(new ListenerInterceptor(managed.listener()))));
	}

	private static CallScheduler newScheduler() {
		return new CallScheduler(SystemClock.INSTANCE, ServingThreads.INSTANCE, ServingThreads.INSTANCE,
				Runtime.getRuntime().availableProcessors());
	}

	/**
	 * Sets the options by the name of a model or traced function. Do it before their
	 * first use.
	 */
	public void configure(Function<String, BatchOptions> byName) {
		this.optionsByName = byName;
	}

	/**
	 * Changes a model's options for the versions that are loaded from now on, and returns
	 * the change that this replaces.
	 */
	public UnaryOperator<BatchOptions> override(String model, UnaryOperator<BatchOptions> change) {
		return Objects.requireNonNullElse(this.overrides.put(model, change), UnaryOperator.identity());
	}

	/** Adds an interceptor after those that are there. */
	public void addInterceptor(CallInterceptor interceptor) {
		this.interceptors.add(interceptor);
		this.hasInterceptors = true;
	}

	/**
	 * Picks a version, holds it, and decodes for it on this thread. The caller must then
	 * start, await or cancel the invocation, which lets the version go when it ends.
	 * @throws TfException if there is no such version or signature, or what the decoder
	 * threw
	 */
	public Invocation prepare(CallTarget target, CallOptions options, CallDecoder decoder) {
		Lease<ModelVersion> lease = target.selector.lease(target.model);
		LeasedVersion version = new LeasedVersion(this, target, lease.get());
		try {
			List<CallInput> inputs = decoder.decode(version);
			return new Invocation(version.function(), inputs, options, lease::close, this.interceptors);
		}
		catch (RuntimeException | Error failure) {
			// Interceptors hear of it as a call that failed, so that bad input shows in
			// the meters.
			version.probableFunction()
				.ifPresentOrElse(function -> new Invocation(function, List.of(CallInput.failed(failure)), options,
						lease::close, this.interceptors)
					.refuse(failure), lease::close);
			throw failure;
		}
	}

	/**
	 * Runs inputs on a function whose version the caller holds, and waits. No interceptor
	 * hears of it, so it counts as nobody's call.
	 */
	public CallResult runUnobserved(GraphFunction function, List<CallInput> inputs, Duration longest) {
		return new Invocation(served(function), inputs, CallOptions.streamed().withDeadlineAtMost(longest), () -> {
		}, List.of()).await();
	}

	/** Returns the queue and state of a function of one version. */
	public ServedFunction served(GraphFunction function) {
		return (function instanceof ManagedFunction managed)
				? managed.attachment(ServedFunction.class, () -> of(managed.context()).newServed(function))
				: newServed(function);
	}

	/**
	 * Returns the function of each run that goes on a second after its callers left or
	 * its timeout passed, because TensorFlow cannot stop a kernel.
	 */
	public List<FunctionId> stuckCalls() {
		return this.scheduler.stuckCalls();
	}

	/**
	 * Wakes a worker for a call that is about to come. Waking takes as long as reading a
	 * small request, so an idle server does both at once.
	 */
	public void wakeWorker() {
		ServingThreads.INSTANCE.wakeEarly();
	}

	/** Tells whether any interceptor has been added to the built-in ones. */
	boolean hasInterceptors() {
		return this.hasInterceptors;
	}

	private ServedFunction newServed(GraphFunction function) {
		return new ServedFunction(function, this.scheduler,
				name -> this.overrides.getOrDefault(name, UnaryOperator.identity())
					.apply(this.optionsByName.apply(name)));
	}

}
