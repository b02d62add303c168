package io.tensorflux.serving.internal.time;

import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

import io.tensorflux.spi.Timers;

/** The real time. */
public final class SystemClock implements Clock {

	public static final Clock INSTANCE = new SystemClock();

	private final ScheduledExecutorService timers = Timers.EXECUTOR;

	private SystemClock() {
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
