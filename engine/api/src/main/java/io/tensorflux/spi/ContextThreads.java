package io.tensorflux.spi;

import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;

import io.tensorflux.internal.threads.BoundedThreads;

/**
 * The threads of one context. Every module gets its threads here, so that each pool has a
 * bound and no thread outlives the context. All are daemons. Callers never shut a pool or
 * the timer down; they cancel their own tasks.
 * <p>
 * When the context closes, the engine first ends its calls. Then the pools refuse new
 * tasks, and those that they have accepted get two seconds before they are interrupted.
 * <p>
 * These are the pools. Each one's bound stands where it is asked for.
 * <ul>
 * <li>{@code serving} runs batches and delivers answers, {@code stream} runs streams and
 * trainings, {@code explain} explanations, and {@code native} the long calls of virtual
 * threads. Past the bound, new work fails.
 * <li>{@code json} reads and writes large bodies, and {@code download} fetches from
 * stores. Past the bound, work waits.
 * <li>{@code load} admits versions, and fails a load past its bound. {@code repository}
 * scans folders and tells listeners, or else leaves that to the thread that asked.
 * {@code poll} looks at folders, stores, topics and freed memory, or else skips a look.
 * <li>{@code audit}, {@code shadow}, and a model's {@code drift}, {@code rollout} and
 * {@code request-log} have one thread each, and leave calls out when they fall behind.
 * <li>{@code timer} keeps deadlines, {@code watchdog} stops loops, {@code kafka-flush}
 * waits for brokers, and {@code grpc-shutdown} and {@code kafka-stop} stop things side by
 * side.
 * </ul>
 * The back ends have native pools too: TensorFlow's intra-op and inter-op pools and its
 * pool for loops, and one of ONNX Runtime for each graph that gains from it. A native
 * thread that has checked a tensor's size shows in thread dumps as {@code tensorflow}.
 */
public interface ContextThreads {

	/**
	 * Returns the threads for work on a user's own function, which has no context. Nobody
	 * closes them, so each of them ends after a second without work.
	 */
	static ContextThreads withoutContext() {
		return BoundedThreads.WITHOUT_CONTEXT;
	}

	/**
	 * Returns the pool whose threads are called {@code tensorflux-NAME}. The first
	 * request for a name sets its bounds, and later ones are a map look-up. The pool
	 * throws {@link RejectedExecutionException} when it is full or closed.
	 * @param maxWaiting how many tasks may wait for a thread. With zero, a task gets an
	 * idle or a new thread at once, and idle threads end after a minute; that suits tasks
	 * that block, and needs a generous {@code maxThreads}. Otherwise threads stay once
	 * they have started, and one thread runs its tasks in order.
	 */
	ExecutorService pool(String name, int maxThreads, int maxWaiting);

	/**
	 * Returns the one thread that keeps deadlines. Its tasks must be quick and must run
	 * no user's code. Once the context has closed, it drops them.
	 */
	ScheduledExecutorService timer();

	/**
	 * Runs a task after the first delay, and again an interval after each run has ended,
	 * until the future is cancelled or the context closes. The task may block without
	 * delaying others. What it throws is logged.
	 */
	Future<?> repeat(Duration firstDelay, Duration interval, Runnable task);

	/**
	 * Runs an action when the context closes, after the engine and while the pools still
	 * take tasks. If the context is closed already, the action runs now.
	 */
	void onClose(Runnable action);

}
