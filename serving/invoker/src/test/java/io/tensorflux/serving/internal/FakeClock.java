package io.tensorflux.serving.internal;

import java.time.Duration;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;

/** A clock that stands still until a test moves it, and runs the timers that fall due. */
public final class FakeClock implements Clock {

	private final Queue<Due> timers = new PriorityQueue<>(
			Comparator.comparingLong(Due::nanos).thenComparingLong(Due::order));

	private long now;

	private long scheduled;

	@Override
	public synchronized long nanoTime() {
		return this.now;
	}

	@Override
	public synchronized Timer schedule(Duration delay, Runnable task) {
		Due due = new Due(this.now + delay.toNanos(), this.scheduled++, task);
		this.timers.add(due);
		return () -> cancel(due);
	}

	public long millis() {
		return nanoTime() / 1_000_000;
	}

	public synchronized int pendingTimers() {
		return this.timers.size();
	}

	public void advance(Duration time) {
		long end = nanoTime() + time.toNanos();
		for (Due due = nextBefore(end); due != null; due = nextBefore(end)) {
			due.task().run();
		}
	}

	private synchronized Due nextBefore(long end) {
		Due due = (!this.timers.isEmpty() && this.timers.peek().nanos() <= end) ? this.timers.remove() : null;
		this.now = Math.max(this.now, (due != null) ? due.nanos() : end);
		return due;
	}

	private synchronized void cancel(Due due) {
		this.timers.remove(due);
	}

	private record Due(long nanos, long order, Runnable task) {
	}

}
