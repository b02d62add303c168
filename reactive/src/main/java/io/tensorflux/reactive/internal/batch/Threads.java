package io.tensorflux.reactive.internal.batch;

import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

import io.tensorflux.internal.call.Daemons;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * The threads of streams and deadlines. They are not Reactor's elastic ones, whose cap
 * would put a stream's next step behind a subscriber or a queue that blocks.
 */
public final class Threads {

	public static final Scheduler STREAMS = Schedulers
		.fromExecutorService(Executors.newCachedThreadPool(Daemons.named("tensorflux-stream")), "tensorflux-stream");

	/** For deadlines. Its tasks must be quick. */
	public static final Scheduler ALARMS = alarms();

	private Threads() {
	}

	/**
	 * An executor wakes its thread for each task that becomes the first due, which would
	 * cost every lone request a switch of threads. A tick that is due sooner spares that.
	 */
	@SuppressWarnings("FutureReturnValueIgnored")
	private static Scheduler alarms() {
		ScheduledThreadPoolExecutor executor = new ScheduledThreadPoolExecutor(1, Daemons.named("tensorflux-alarm"));
		executor.setRemoveOnCancelPolicy(true);
		executor.scheduleWithFixedDelay(() -> {
		}, 1, 1, TimeUnit.SECONDS);
		return Schedulers.fromExecutorService(executor, "tensorflux-alarm");
	}

}
