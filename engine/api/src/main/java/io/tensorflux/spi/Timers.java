package io.tensorflux.spi;

import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;

/** The one thread that keeps deadlines. Its tasks must be quick. */
public final class Timers {

	public static final ScheduledExecutorService EXECUTOR = start();

	private Timers() {
	}

	private static ScheduledExecutorService start() {
		ScheduledThreadPoolExecutor timers = new ScheduledThreadPoolExecutor(1,
				DaemonThreads.named("tensorflux-timer"));
		// A cancelled deadline would otherwise keep its call's tensors until it was due.
		timers.setRemoveOnCancelPolicy(true);
		// Under load, the process may have no thread left to start.
		timers.prestartAllCoreThreads();
		return timers;
	}

}
