package io.tensorflux.serving.internal;

import java.util.ArrayList;
import java.util.List;

import org.jspecify.annotations.Nullable;

import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.CallInput;

/** Inputs that can be joined, as one worker has taken them. */
final class Batch {

	final List<BatchItem> items = new ArrayList<>();

	/** What a further input must be like, or null if the batch is empty or takes none. */
	@Nullable RowShape shape;

	private final BatchOptions options;

	private final boolean mayMerge;

	private long rows;

	private long bytes;

	Batch(ScheduledFunction function) {
		this.options = function.options();
		this.mayMerge = function.decision.mayMerge();
	}

	/** Adds the input if it fits. An empty batch takes any. */
	boolean offer(BatchItem item) {
		CallInput input = item.input();
		boolean fits = this.items.isEmpty() || (this.shape != null && this.rows + input.rows() <= this.options.maxRows()
				&& this.bytes + input.bytes() <= this.options.maxBytes() && this.shape.equals(item.shape()));
		if (fits) {
			this.items.add(item);
			this.shape = this.mayMerge ? item.shape() : null;
			this.rows += input.rows();
			this.bytes += input.bytes();
		}
		return fits;
	}

	boolean isFull() {
		return this.shape == null || this.rows >= this.options.maxRows() || this.bytes >= this.options.maxBytes();
	}

}
