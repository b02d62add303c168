package io.tensorflux.serving.internal;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

/**
 * The calls that wait for one function, in two lines: single calls, and the chunks of
 * streams. While both lines have work, each gets half of the workers' time. Only single
 * calls count towards the queue's limit, because a stream limits its own chunks. So no
 * number of streams can have a single call refused or starved.
 * <p>
 * The lock of the {@link FunctionQueue} guards it.
 */
final class WaitingCalls {

	private static final long MAX_SINGLE_BYTES = 64 << 20;

	/** A line's lead counts only up to this, so that it never has to wait for long. */
	private static final long MAX_LEAD_NANOS = 1_000_000_000;

	private final Set<ScheduledCall> single = new LinkedHashSet<>();

	private final Set<ScheduledCall> streamed = new LinkedHashSet<>();

	private final ScheduledFunction function;

	private long singleRows;

	private long singleBytes;

	/** How much more of the workers' time single calls have had than streams. */
	private long singleLeadNanos;

	WaitingCalls(ScheduledFunction function) {
		this.function = function;
	}

	boolean isEmpty() {
		return this.single.isEmpty() && this.streamed.isEmpty();
	}

	List<ScheduledCall> all() {
		return Stream.concat(this.single.stream(), this.streamed.stream()).toList();
	}

	/** Throws if one more single call would be too many. */
	void requireRoom() {
		if (this.singleRows >= this.function.options().maxQueuedRows() || this.singleBytes >= MAX_SINGLE_BYTES) {
			throw new TfException(StatusCode.UNAVAILABLE,
					"The queue of " + this.function + " is full, with " + this.singleRows + " rows.",
					(this.singleBytes >= MAX_SINGLE_BYTES) ? "Try again later."
							: "Try again later, or raise tensorflux.batching.max-queued-rows.");
		}
	}

	void add(ScheduledCall call) {
		line(call.isStreamed()).add(call);
		count(call, call.pending.rows, call.pending.bytes);
	}

	/** Drops the inputs of a call that no worker has taken. */
	void remove(ScheduledCall call) {
		if (line(call.isStreamed()).remove(call) || call.paused) {
			call.paused = false;
			count(call, -call.pending.rows, -call.pending.bytes);
		}
	}

	/**
	 * Takes the next batch, of which there must be one. A call with inputs left goes to
	 * the back of its line, so that a long one takes turns with the others. If the order
	 * of its inputs matters, it goes there only once the batch has {@link #finished}.
	 */
	Batch take(long now) {
		Set<ScheduledCall> line = line(this.single.isEmpty() || (!this.streamed.isEmpty() && this.singleLeadNanos > 0));
		Batch batch = new Batch(this.function);
		boolean orderMatters = !this.function.isStateless();
		List<ScheduledCall> unfinished = new ArrayList<>(0);
		Iterator<ScheduledCall> calls = line.iterator();
		do {
			ScheduledCall call = calls.next();
			boolean untouched = call.pending.count == call.inputs.size();
			long rows = call.pending.rows;
			long bytes = call.pending.bytes;
			call.pending.moveTo(batch);
			if (call.pending.rows < rows) {
				calls.remove();
				count(call, call.pending.rows - rows, call.pending.bytes - bytes);
				if (untouched) {
					this.function.listener.waited(this.function.id(), now - call.submittedAt);
					this.function.counters.queued.add(now - call.submittedAt);
				}
				if (call.pending.count > 0) {
					unfinished.add(call);
				}
			}
		}
		while (calls.hasNext() && this.function.options().mergeCallers() && !batch.isFull());
		for (ScheduledCall call : unfinished) {
			call.paused = orderMatters;
			if (!orderMatters) {
				line.add(call);
			}
		}
		return batch;
	}

	/** Charges a batch's time to its line if the other line was kept waiting. */
	void finished(Batch batch, long nanos) {
		for (BatchItem item : batch.items) {
			ScheduledCall call = item.call();
			if (call.paused) {
				call.paused = false;
				line(call.isStreamed()).add(call);
			}
		}
		boolean ofStreams = batch.items.get(0).call().isStreamed();
		if (!line(!ofStreams).isEmpty()) {
			long lead = this.singleLeadNanos + (ofStreams ? -nanos : nanos);
			this.singleLeadNanos = Math.max(-MAX_LEAD_NANOS, Math.min(MAX_LEAD_NANOS, lead));
		}
	}

	private Set<ScheduledCall> line(boolean ofStreams) {
		return ofStreams ? this.streamed : this.single;
	}

	private void count(ScheduledCall call, long rows, long bytes) {
		if (!call.isStreamed()) {
			this.singleRows += rows;
			this.singleBytes += bytes;
		}
		this.function.listener.queued(this.function.id(), rows);
	}

}
