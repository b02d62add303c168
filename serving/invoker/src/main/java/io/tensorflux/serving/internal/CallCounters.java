package io.tensorflux.serving.internal;

import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;

import io.tensorflux.GraphFunction;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.serving.spi.batch.CallStatistics;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.ManagedFunction;

/** Counts what {@link CallStatistics} shows, without a lock. */
final class CallCounters {

	final Counter queued = new Counter();

	private final Counter succeeded = new Counter();

	private final Counter failed = new Counter();

	private final LongAdder answeredRows = new LongAdder();

	private final Map<Integer, Counter> runsByRows = new ConcurrentHashMap<>();

	private volatile long lastCallMillis;

	/** Returns what counts the end of a call that starts now, and tells its listener. */
	Consumer<CallResult> track(GraphFunction function, CallListener.Call call) {
		long start = System.nanoTime();
		return result -> {
			long rows = 0;
			Throwable firstError = null;
			for (CallOutput output : result.outputs()) {
				rows += (output.error() == null) ? output.input().countedRows() : 0;
				firstError = (firstError != null) ? firstError : output.error();
			}
			if (rows > 0 && call != CallListener.Call.UNHEARD && function instanceof ManagedFunction managed
					&& !managed.vocabularies().isEmpty()) {
				result.outputs()
					.stream()
					.filter(output -> output.error() == null)
					.forEach(output -> managed.reportUnknownValues(output.input().tensors()));
			}
			((firstError == null) ? this.succeeded : this.failed).add(System.nanoTime() - start);
			this.answeredRows.add(rows);
			this.lastCallMillis = System.currentTimeMillis();
			call.ended(rows, firstError);
		};
	}

	/** Callers choose the sizes, so large ones are rounded down to a power of two. */
	void ran(int batchRows, long nanos) {
		int size = (batchRows <= 1024) ? batchRows : Integer.highestOneBit(batchRows);
		this.runsByRows.computeIfAbsent(size, absent -> new Counter()).add(nanos);
	}

	CallStatistics read() {
		SortedMap<Integer, CallStatistics.Tally> runs = new TreeMap<>();
		this.runsByRows.forEach((size, counter) -> runs.put(size, counter.read()));
		return new CallStatistics(this.succeeded.read(), this.failed.read(), this.queued.read(),
				this.answeredRows.sum(), this.lastCallMillis, runs);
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
