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

	/** Lets several signatures of a small model each have their own copy. */
	private static final long BASE_OF_WHOLE_COPIES = 64 << 20;

	/**
	 * For the weights that TensorFlow's faster graphs cannot share with the saved one.
	 */
	public final Allowance someCopies;

	/** For back ends that share no weight. It is enough for one copy of them all. */
	final Allowance wholeCopies;

	private volatile OptimizeOptions options = OptimizeOptions.DEFAULTS;

	public RewriteBudget(long modelBytes) {
		this.someCopies = new Allowance(BASE_BYTES + modelBytes / SHARE_OF_WEIGHTS);
		this.wholeCopies = new Allowance(BASE_OF_WHOLE_COPIES + modelBytes);
	}

	/** Refills the budget, so that traces which apply the model get a full one too. */
	public void renew() {
		this.someCopies.renew();
		this.wholeCopies.renew();
	}

	/** Keeps the model's options for the traces that apply it. */
	public void setOptions(OptimizeOptions options) {
		this.options = options;
	}

	public OptimizeOptions options() {
		return this.options;
	}

	/**
	 * A number of bytes, of which graphs take some and give them back when they are
	 * freed.
	 */
	public static final class Allowance {

		private final long limit;

		private long left;

		private Allowance(long limit) {
			this.limit = limit;
			this.left = limit;
		}

		public synchronized boolean tryTake(long bytes) {
			if (bytes > this.left) {
				return false;
			}
			this.left -= bytes;
			return true;
		}

		synchronized void giveBack(long bytes) {
			this.left += bytes;
		}

		private synchronized void renew() {
			this.left = this.limit;
		}

	}

}
