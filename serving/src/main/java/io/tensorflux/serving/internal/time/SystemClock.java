package io.tensorflux.serving.internal.time;

import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

import io.tensorflux.spi.DaemonThreads;

/** The real time. */
public final class SystemClock implements Clock {

	public static final Clock INSTANCE = new SystemClock();

	private final ScheduledThreadPoolExecutor timers = new ScheduledThreadPoolExecutor(1,
			DaemonThreads.named("tensorflux-timer"));

	private SystemClock() {
		// A cancelled deadline would otherwise keep its call's tensors until it was due.
		this.timers.setRemoveOnCancelPolicy(true);
		// Timers recover from threads that fail to start, so theirs must exist by then.
		this.timers.prestartCoreThread();
	}

	@Override
	public long nanoTime() {
		return System.nanoTime();
	}

	@Override
	public Timer schedule(Duration delay, Runnable task) {
		Future<?> scheduled = this.timers.schedule(task, TimeUnit.NANOSECONDS.convert(delay), TimeUnit.NANOSECONDS);
		return () -> scheduled.cancel(false);
	}

}
