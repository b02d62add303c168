package io.tensorflux.reactive.internal.batch;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** Units that one caller submits together. */
final class Job {

	final List<Unit> units;

	final long submitted = System.nanoTime();

	private final Runnable whenDone;

	private final AtomicInteger unanswered;

	/** The first unit that no worker has taken. Guarded by the batcher. */
	int next;

	/**
	 * Whether it is out of the queue until its running unit ends. Guarded by the batcher.
	 */
	boolean resting;

	/** Guarded by the batcher. */
	boolean cancelled;

	/** The callback runs on a worker, so it must only hand over to another thread. */
	Job(List<Unit> units, Runnable whenDone) {
		this.units = units;
		this.whenDone = whenDone;
		this.unanswered = new AtomicInteger(units.size());
	}

	void answered(int count) {
		if (this.unanswered.addAndGet(-count) == 0) {
			this.whenDone.run();
		}
	}

}
