package io.tensorflux.internal.capi;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

import org.jspecify.annotations.Nullable;
import org.tensorflow.internal.c_api.TFE_CancellationManager;

import io.tensorflux.TfException;

import static org.tensorflow.internal.c_api.global.tensorflow.TFE_CancellationManagerStartCancel;
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_DeleteCancellationManager;
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_NewCancellationManager;

/**
 * Cancels eager calls that are past their {@link Deadline}. It polls, because a thread
 * inside TensorFlow cannot notice its own interrupt, and only while there is such a call.
 */
final class Watchdog {

	private static final Executor NEXT_TICK = CompletableFuture.delayedExecutor(5, TimeUnit.MILLISECONDS,
			Runnable::run);

	private final Set<Watch> watches = ConcurrentHashMap.newKeySet();

	private final AtomicBoolean ticking = new AtomicBoolean();

	private volatile boolean cancellingAll;

	Watch watch(Deadline deadline) {
		Watch watch = new Watch(deadline);
		this.watches.add(watch);
		schedule();
		return watch;
	}

	void cancelAll() {
		this.cancellingAll = true;
	}

	boolean isCancellingAll() {
		return this.cancellingAll;
	}

	private void schedule() {
		if (!this.watches.isEmpty() && this.ticking.compareAndSet(false, true)) {
			NEXT_TICK.execute(this::tick);
		}
	}

	private void tick() {
		try {
			this.watches.forEach(Watch::poll);
		}
		finally {
			this.ticking.set(false);
			schedule();
		}
	}

	/** One call being watched. */
	final class Watch implements AutoCloseable {

		final TFE_CancellationManager manager = TFE_NewCancellationManager();

		private final Deadline deadline;

		private @Nullable TfException reason;

		private boolean closed;

		private Watch(Deadline deadline) {
			this.deadline = deadline;
		}

		/** Replaces TensorFlow's bare "cancelled" with why, on the caller's stack. */
		synchronized TfException explain(TfException failure) {
			return (this.reason != null) ? new TfException(this.reason.code(), this.reason.problem(), this.reason.fix())
					: failure;
		}

		private synchronized void poll() {
			if (!this.closed && this.reason == null) {
				this.reason = this.deadline.reason();
				if (this.reason != null) {
					TFE_CancellationManagerStartCancel(this.manager);
				}
			}
		}

		@Override
		public synchronized void close() {
			this.closed = true;
			Watchdog.this.watches.remove(this);
			TFE_DeleteCancellationManager(this.manager);
		}

	}

}
