package io.tensorflux.serving.spi.batch;

import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/**
 * What one function of one version has done since it was loaded. It is kept whether or
 * not the application has meters.
 */
public final class CallStatistics {

	/** The calls whose inputs were all answered, with their waits. */
	public final Tally succeeded = new Tally();

	public final Tally failed = new Tally();

	/** The waits of calls for a worker. */
	public final Tally queued = new Tally();

	private final LongAdder rows = new LongAdder();

	private final Map<Integer, Tally> runsByRows = new ConcurrentHashMap<>();

	private volatile long lastCallMillis;

	public void callEnded(long answeredRows, boolean success, long nanos) {
		(success ? this.succeeded : this.failed).add(nanos);
		this.rows.add(answeredRows);
		this.lastCallMillis = System.currentTimeMillis();
	}

	/**
	 * Callers choose the sizes, so large ones are counted under the next lower power of
	 * two.
	 */
	public void ran(int batchRows, long nanos) {
		this.runsByRows
			.computeIfAbsent((batchRows <= 1024) ? batchRows : Integer.highestOneBit(batchRows), size -> new Tally())
			.add(nanos);
	}

	public long answeredRows() {
		return this.rows.sum();
	}

	/** Returns when the last call ended, in milliseconds since 1970, or zero. */
	public long lastCallMillis() {
		return this.lastCallMillis;
	}

	public SortedMap<Integer, Tally> runsByRows() {
		return new TreeMap<>(this.runsByRows);
	}

	/** How often something happened, and how long it took in all. */
	public static final class Tally {

		private final LongAdder count = new LongAdder();

		private final LongAdder nanos = new LongAdder();

		public void add(long time) {
			this.count.increment();
			this.nanos.add(time);
		}

		public long count() {
			return this.count.sum();
		}

		public long nanos() {
			return this.nanos.sum();
		}

	}

}
