package io.tensorflux.internal.optimize;

import java.time.Duration;
import java.util.List;

import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.OutputSize;

/**
 * Controls a part of a call, whose outputs may never reach the caller. It gets the time
 * that is left, while the caller's limit on sizes is kept for the final answer.
 *
 * @param limit the time for the whole call, or zero
 * @param start when that began, by {@link System#nanoTime()}
 */
record InnerControl(CallControl caller, Duration limit, long start) implements CallControl {

	/**
	 * A call with a larger tensor is left to the saved graph, which keeps it in native
	 * memory.
	 */
	private static final long MAX_HEAP_BYTES = Runtime.getRuntime().maxMemory() / 16;

	@Override
	public Duration timeLimit() {
		Duration left = this.limit.minusNanos(System.nanoTime() - this.start);
		// Whole milliseconds, rounded up, so that a message names the limit that was set.
		return this.limit.isZero() ? this.limit : Duration.ofMillis(Math.max(0, left.toMillis()) + 1);
	}

	@Override
	public boolean isCancelled() {
		return this.caller.isCancelled();
	}

	@Override
	public void beforeCopy(OutputSize output) {
		if (output.heapBytes() > MAX_HEAP_BYTES) {
			throw new TfException(StatusCode.ABORTED, "A tensor is too large to be handed on.", "");
		}
	}

	/** Returns the final answer, unless the caller refuses its size. */
	List<Tensor> deliver(List<Tensor> answer) {
		for (int i = 0; i < answer.size(); i++) {
			if (!this.caller.skips(i)) {
				this.caller.beforeCopy(OutputSize.of(answer.get(i)));
			}
		}
		return answer;
	}

}
