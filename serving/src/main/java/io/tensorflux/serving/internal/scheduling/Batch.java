package io.tensorflux.serving.internal.scheduling;

import java.util.ArrayList;
import java.util.List;

import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.CallInput;

/** Inputs that can be joined, as one worker has taken them. */
final class Batch {

	final List<BatchItem> items = new ArrayList<>();

	private final BatchOptions options;

	private long rows;

	private long bytes;

	Batch(BatchOptions options) {
		this.options = options;
	}

	/**
	 * Adds the call's next inputs for as long as they fit, and returns how many did. An
	 * empty batch always takes one.
	 */
	int fillFrom(ScheduledCall call, boolean mayMerge) {
		int first = call.nextInput;
		for (; call.nextInput < call.inputs.size(); call.nextInput++) {
			CallInput input = call.inputs.get(call.nextInput);
			if (!this.items.isEmpty() && !(mayMerge && fits(input))) {
				break;
			}
			this.items.add(new BatchItem(call, call.nextInput));
			this.rows += input.rows();
			this.bytes += input.bytes();
		}
		return call.nextInput - first;
	}

	boolean isFull() {
		return this.rows >= this.options.maxRows() || this.bytes >= this.options.maxBytes();
	}

	boolean isStreamed() {
		return this.items.get(0).call().streamed;
	}

	private boolean fits(CallInput input) {
		return this.rows + input.rows() <= this.options.maxRows()
				&& this.bytes + input.bytes() <= this.options.maxBytes() && this.items.get(0).input().canJoin(input);
	}

}
