package io.tensorflux.serving.internal;

import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

import io.tensorflux.serving.spi.batch.CallStatistics;

/** Counts what {@link CallStatistics} shows, without a lock. */
final class CallCounters {

	final Counter queued = new Counter();

	private final Counter succeeded = new Counter();

	private final Counter failed = new Counter();

	private final LongAdder rows = new LongAdder();

	private final Map<Integer, Counter> runsByRows = new ConcurrentHashMap<>();

	private volatile long lastCallMillis;

	void callEnded(long answeredRows, boolean success, long nanos) {
		(success ? this.succeeded : this.failed).add(nanos);
		this.rows.add(answeredRows);
		this.lastCallMillis = System.currentTimeMillis();
	}

	/** Callers choose the sizes, so large ones are rounded down to a power of two. */
	void ran(int batchRows, long nanos) {
		int size = (batchRows <= 1024) ? batchRows : Integer.highestOneBit(batchRows);
		this.runsByRows.computeIfAbsent(size, absent -> new Counter()).add(nanos);
	}

	CallStatistics read() {
		SortedMap<Integer, CallStatistics.Tally> runs = new TreeMap<>();
		this.runsByRows.forEach((size, counter) -> runs.put(size, counter.read()));
		return new CallStatistics(this.succeeded.read(), this.failed.read(), this.queued.read(), this.rows.sum(),
				this.lastCallMillis, runs);
	}

	record Counter(LongAdder count, LongAdder nanos) {

		Counter() {
			this(new LongAdder(), new LongAdder());
		}

		void add(long time) {
			this.count.increment();
			this.nanos.add(time);
		}

		CallStatistics.Tally read() {
			return new CallStatistics.Tally(this.count.sum(), this.nanos.sum());
		}

	}

}
