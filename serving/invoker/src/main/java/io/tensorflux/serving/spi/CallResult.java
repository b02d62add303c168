package io.tensorflux.serving.spi;

import java.util.List;

import io.tensorflux.serving.spi.batch.CallOutput;

/**
 * How a call ended. If it was refused, timed out or was cancelled, each input that had no
 * answer by then has that error.
 *
 * @param function the function that it went to
 * @param outputs one for each input, in their order
 */
public record CallResult(ServedFunction function, List<CallOutput> outputs) {

	/** Returns the output of a call that had one input. */
	public CallOutput only() {
		return this.outputs.get(0);
	}

}
