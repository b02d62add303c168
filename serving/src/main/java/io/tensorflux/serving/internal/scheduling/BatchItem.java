package io.tensorflux.serving.internal.scheduling;

import io.tensorflux.serving.spi.batch.CallInput;

/**
 * One input of a call, in a batch.
 *
 * @param call the call
 * @param index its place among the call's inputs
 */
record BatchItem(ScheduledCall call, int index) {

	CallInput input() {
		return this.call.inputs.get(this.index);
	}

	boolean isAwaited() {
		return !this.call.hasEnded();
	}

}
