package io.tensorflux.serving.spi;

import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;

import io.tensorflux.ClosedException;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.serving.internal.DefaultInvoker;
import io.tensorflux.serving.internal.RoutedFunction;
import io.tensorflux.serving.internal.SingleFunctionModel;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.spi.ContextThreads;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.spi.ManagedFunction;

/**
 * The one way to a model. A front end decodes, calls this, and encodes. The invoker picks
 * a version and holds it until the call has ended, passes the call through the
 * interceptors, and hands it to the scheduler, which batches it and keeps its deadline.
 * <p>
 * Each context has one, which is safe to use from many threads. When the context closes,
 * every call that has no answer yet ends with {@link ClosedException}.
 */
public interface Invoker {

	static Invoker of(TfContext context) {
		return DefaultInvoker.of(ManagedContext.of(context));
	}

	/**
	 * Returns the invoker for a function of one version. A user's own function has no
	 * context, so it gets an invoker that reports its calls to nobody.
	 */
	static Invoker of(GraphFunction function) {
		return (function instanceof ManagedFunction managed) ? of(managed.context()) : DefaultInvoker.WITHOUT_CONTEXT;
	}

	/** Returns the target that a model's function stands for, or a lone function's. */
	static CallTarget targetOf(GraphFunction function) {
		return (function instanceof RoutedFunction routed) ? routed.target : new CallTarget(
				new SingleFunctionModel(function), VersionSelector.DEFAULT, ModelVersion.DEFAULT_SIGNATURE);
	}

	/** Sets the options by the name of a model or function, before its first use. */
	void configure(Function<String, BatchOptions> byName);

	/**
	 * Changes a model's options for the versions that are loaded from now on, and returns
	 * the change that this replaces.
	 */
	UnaryOperator<BatchOptions> override(String model, UnaryOperator<BatchOptions> change);

	/** Returns the threads of its context. */
	ContextThreads threads();

	/** Adds an interceptor after those that are there. */
	void addInterceptor(CallInterceptor interceptor);

	/**
	 * Picks a version, holds it, and decodes for it on this thread. The caller must then
	 * start, await or cancel the invocation, which lets the version go when it ends.
	 * @param decoder makes the inputs for the version that will answer. It returns
	 * {@link CallInput#failed} to fail one input, and throws to fail the whole call.
	 * @throws TfException if there is no such version or signature, or what the decoder
	 * threw
	 */
	Invocation prepare(CallTarget target, CallOptions options, Function<LeasedVersion, List<CallInput>> decoder);

	/**
	 * Runs inputs on a function whose version the caller holds, and waits. No interceptor
	 * hears of it, so it counts as nobody's call.
	 */
	CallResult runUnobserved(GraphFunction function, List<CallInput> inputs, CallOptions options);

	/** Runs them as a stream's chunk, for no longer than that or the model's deadline. */
	default CallResult runUnobserved(GraphFunction function, List<CallInput> inputs, Duration longest) {
		return runUnobserved(function, inputs, CallOptions.streamed().withDeadlineAtMost(longest));
	}

	/** Returns the queue and state of a function of one version. */
	ServedFunction served(GraphFunction function);

	/**
	 * Returns the function of each run that goes on a second after its callers left or
	 * its timeout passed, because TensorFlow cannot stop a kernel.
	 */
	List<FunctionId> stuckCalls();

	/**
	 * Wakes a worker for a call that is about to come. Waking takes as long as reading a
	 * small request, so an idle server does both at once.
	 */
	void wakeWorker();

}
