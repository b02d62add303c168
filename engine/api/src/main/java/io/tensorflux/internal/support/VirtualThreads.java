package io.tensorflux.internal.support;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.spi.ContextThreads;

/**
 * Keeps long native work off virtual threads. A virtual thread holds on to its carrier
 * for as long as a native call lasts, and there is only one carrier for each core. So a
 * few such calls would stop all other virtual threads, even the one that they wait for.
 */
public final class VirtualThreads {

	/** Each wait needs a thread of its own, since it may be waiting for a later call. */
	private static final int MAX_WORKERS = 8192;

	private static final MethodHandle IS_VIRTUAL = findIsVirtual();

	private VirtualThreads() {
	}

	/** Tells whether the current thread is a virtual one. */
	public static boolean isCurrent() {
		try {
			return (boolean) IS_VIRTUAL.invokeExact(Thread.currentThread());
		}
		catch (Error error) {
			throw error;
		}
		catch (Throwable impossible) {
			throw new IllegalStateException(impossible);
		}
	}

	/**
	 * Runs work on this thread, or on a worker if this one is virtual. The work must run
	 * no user's code and need no thread-local value or lock of the caller. It gets the
	 * caller's interrupts, and the caller always waits for its end.
	 */
	public static <T extends @Nullable Object> T offload(ContextThreads threads, Supplier<T> work) {
		if (!isCurrent()) {
			return work.get();
		}
		ExecutorService workers = threads.pool("native", MAX_WORKERS, 0);
		Handoff<T> handoff = new Handoff<>(work);
		try {
			workers.execute(handoff);
		}
		catch (RejectedExecutionException | OutOfMemoryError noThread) {
			if (workers.isShutdown()) {
				// The work finds out by itself that the context has closed.
				return work.get();
			}
			throw new TfException(StatusCode.UNAVAILABLE,
					"No thread could take a virtual thread's call: " + noThread.getMessage() + ".",
					"Limit how many virtual threads wait for queues and datasets at once.");
		}
		return handoff.await();
	}

	/**
	 * Is like {@link Thread#isInterrupted()}, also while the thread waits for a worker.
	 */
	public static boolean isInterrupted(Thread thread) {
		return Handoff.isInterrupted(thread);
	}

	/** Java 17 has no such method, and no virtual threads. */
	private static MethodHandle findIsVirtual() {
		try {
			return MethodHandles.publicLookup()
				.findVirtual(Thread.class, "isVirtual", MethodType.methodType(boolean.class));
		}
		catch (ReflectiveOperationException absent) {
			return MethodHandles.dropArguments(MethodHandles.constant(boolean.class, false), 0, Thread.class);
		}
	}

}
