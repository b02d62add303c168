package io.tensorflux.serving.spi.batch;

import io.tensorflux.spi.OutputSize;

/** Lets a front end refuse an answer, or set memory aside for it, before it is copied. */
@FunctionalInterface
public interface OutputCheck {

	/**
	 * Is told how large the answer to one input is so far, and throws to refuse it. Each
	 * figure replaces the one before. It runs on a worker, so it must not block.
	 */
	void check(OutputSize size);

}
