package io.tensorflux.internal.optimize;

import io.tensorflux.spi.OptimizeOptions;

/**
 * The memory that rewritten graphs may spend on copies of one model's weights. A weight
 * that gets none is used as it is, which is slower but never wrong.
 */
public final class RewriteBudget {

	/** This base and the share below raise the memory of a process by at most a fifth. */
	private static final long BASE_BYTES = 24 << 20;

	private static final int SHARE_OF_WEIGHTS = 10;

	private final long limit;

	private long left;

	private volatile OptimizeOptions options = OptimizeOptions.DEFAULTS;

	public RewriteBudget(long modelBytes) {
		this.limit = BASE_BYTES + modelBytes / SHARE_OF_WEIGHTS;
		this.left = this.limit;
	}

	public synchronized boolean tryTake(long bytes) {
		if (bytes > this.left) {
			return false;
		}
		this.left -= bytes;
		return true;
	}

	public synchronized void giveBack(long bytes) {
		this.left += bytes;
	}

	/** Refills the budget, so that traces which apply the model get a full one too. */
	public synchronized void renew() {
		this.left = this.limit;
	}

	/** Keeps the model's options for the traces that apply it. */
	public void setOptions(OptimizeOptions options) {
		this.options = options;
	}

	public OptimizeOptions options() {
		return this.options;
	}

}
