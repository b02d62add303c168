package io.tensorflux.serving.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

import org.jspecify.annotations.Nullable;

import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.CallInput;

/** Inputs that can be joined, as one worker has taken them. */
final class Batch {

	final List<BatchItem> items = new ArrayList<>();

	private final BatchOptions options;

	private @Nullable RowShape shape;

	private long rows;

	private long bytes;

	Batch(BatchOptions options) {
		this.options = options;
	}

	/**
	 * Adds the call's next inputs for as long as they fit, and returns how many did. An
	 * empty batch always takes one.
	 */
	int fillFrom(PendingInputs pending, boolean mayMerge) {
		int before = this.items.size();
		while (this.items.isEmpty() || (mayMerge && this.shape != null)) {
			BatchItem item = pending.peek(this.shape);
			if (item == null || !(this.items.isEmpty() || fits(item))) {
				break;
			}
			pending.remove(this.shape);
			this.items.add(item);
			this.shape = item.shape();
			this.rows += item.input().rows();
			this.bytes += item.input().bytes();
		}
		return this.items.size() - before;
	}

	boolean isFull() {
		return this.shape == null || this.rows >= this.options.maxRows() || this.bytes >= this.options.maxBytes();
	}

	List<CallInput> inputsFrom(int index) {
		List<CallInput> inputs = new ArrayList<>(this.items.size() - index);
		for (int i = index; i < this.items.size(); i++) {
			inputs.add(this.items.get(i).input());
		}
		return inputs;
	}

	boolean isStreamed() {
		return this.items.get(0).call().streamed;
	}

	private boolean fits(BatchItem item) {
		CallInput input = item.input();
		return this.rows + input.rows() <= this.options.maxRows()
				&& this.bytes + input.bytes() <= this.options.maxBytes() && Objects.equals(this.shape, item.shape());
	}

}
