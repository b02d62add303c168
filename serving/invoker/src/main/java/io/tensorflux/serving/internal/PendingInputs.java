package io.tensorflux.serving.internal;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;

import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.CallInput;

/**
 * The inputs of one call that no worker has taken. Unless their order matters, they are
 * grouped by shape, so that a batch finds all that fit it wherever they stand. Each
 * answer goes back to its input's own place.
 */
final class PendingInputs {

	/** The key of the one group of a call whose inputs keep their order. */
	private static final Object IN_ORDER = new Object();

	private final Map<Object, Deque<BatchItem>> groups = new LinkedHashMap<>(2);

	int count;

	/** Their rows and bytes, as the queue counts them. */
	long rows;

	long bytes;

	PendingInputs(ScheduledCall call, BatchOptions options, boolean keepOrder) {
		boolean alone = call.inputs.size() == 1 && !options.mergeCallers();
		BatchItem last = null;
		Deque<BatchItem> group = null;
		for (CallInput input : call.inputs) {
			boolean likeLast = last != null && last.input().canJoin(input);
			RowShape shape = (last != null && likeLast) ? last.shape()
					: ((alone || input.rows() == 0) ? null : RowShape.of(input, options.padding().keySet()));
			if (group == null || !likeLast) {
				group = this.groups.computeIfAbsent(
						(keepOrder || shape == null || call.inputs.size() == 1) ? IN_ORDER : shape,
						key -> new ArrayDeque<>(1));
			}
			last = new BatchItem(call, this.count++, shape);
			group.add(last);
			this.rows += input.countedRows();
			this.bytes += input.bytes();
		}
	}

	/** Moves inputs into the batch for as long as they fit. There must be one left. */
	void moveTo(Batch batch) {
		Deque<BatchItem> group = (batch.shape != null && this.groups.size() > 1) ? this.groups.get(batch.shape)
				: this.groups.values().iterator().next();
		while (group != null && !group.isEmpty() && batch.offer(group.element())) {
			CallInput input = group.remove().input();
			this.count--;
			this.rows -= input.countedRows();
			this.bytes -= input.bytes();
			if (group.isEmpty()) {
				this.groups.values().remove(group);
			}
		}
	}

}
