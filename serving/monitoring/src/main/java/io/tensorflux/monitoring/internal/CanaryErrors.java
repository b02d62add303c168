package io.tensorflux.monitoring.internal;

import java.util.List;
import java.util.Locale;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.monitoring.spi.RolloutOptions;
import io.tensorflux.serving.spi.batch.CallOutput;

/**
 * Tells whether a canary fails more often than the live version does. It is safe to use
 * from many threads.
 */
final class CanaryErrors {

	/**
	 * Bad input fails on both versions at random, so an excess must be this many standard
	 * deviations to count.
	 */
	private static final int DEVIATIONS = 4;

	private final RolloutOptions limits;

	private final Tally live = new Tally();

	private final Tally canary = new Tally();

	CanaryErrors(RolloutOptions limits) {
		this.limits = limits;
	}

	synchronized void add(boolean ofCanary, List<CallOutput> outputs) {
		Tally tally = ofCanary ? this.canary : this.live;
		for (CallOutput output : outputs) {
			if (!(output.error() instanceof TfException known && known.code() == StatusCode.CANCELLED)) {
				tally.inputs++;
				tally.rows += output.input().countedRows();
				tally.errors += (output.error() != null) ? 1 : 0;
			}
		}
	}

	/**
	 * Tells whether the canary's errors exceed what the live version's rate, chance and
	 * the allowance for its whole run explain.
	 */
	synchronized boolean hasRisen() {
		double expected = this.live.rate() * this.canary.inputs;
		double chance = DEVIATIONS
				* Math.sqrt(expected * (1 + (double) this.canary.inputs / Math.max(1, this.live.inputs)));
		double inputsInAll = (double) this.canary.inputs
				* Math.max(1, (double) this.limits.minRows() / Math.max(1, this.canary.rows));
		return this.canary.errors > expected + chance + this.limits.maxErrorRate() * inputsInAll;
	}

	synchronized boolean isComplete() {
		return this.canary.rows >= this.limits.minRows();
	}

	@Override
	public synchronized String toString() {
		return String.format(Locale.ROOT,
				"as a canary it failed %d of %d requests (%.1f%%), beside %.1f%% for the live version.",
				this.canary.errors, this.canary.inputs, 100 * this.canary.rate(), 100 * this.live.rate());
	}

	private static final class Tally {

		private long inputs;

		private long rows;

		private long errors;

		double rate() {
			return (double) this.errors / Math.max(1, this.inputs);
		}

	}

}
