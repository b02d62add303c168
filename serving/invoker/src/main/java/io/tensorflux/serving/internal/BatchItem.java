package io.tensorflux.serving.internal;

import org.jspecify.annotations.Nullable;

import io.tensorflux.serving.spi.batch.CallInput;

/**
 * One input of a call, in a batch.
 *
 * @param call the call
 * @param index its place among the call's inputs
 * @param shape what it shares with the others in its batch, or null if it runs alone
 */
record BatchItem(ScheduledCall call, int index, @Nullable RowShape shape) {

	CallInput input() {
		return this.call.inputs.get(this.index);
	}

	boolean isAwaited() {
		return !this.call.hasEnded();
	}

}
