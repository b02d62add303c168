package io.tensorflux.reactive.internal.batch;

import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

import io.tensorflux.internal.call.Daemons;

/**
 * The threads of batches and streams. They are not Reactor's elastic ones, whose cap
 * would put a stream's next step behind a subscriber or a queue that blocks.
 */
public final class Threads {

	public static final Scheduler STREAMS = Schedulers
		.fromExecutorService(Executors.newCachedThreadPool(Daemons.named("tensorflux-stream")), "tensorflux-stream");

	static final Executor WORKERS = Executors.newCachedThreadPool(Daemons.named("tensorflux-batch"));

	private Threads() {
	}

}
