package io.tensorflux.internal.optimize;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import io.tensorflux.internal.graph.GraphCall;
import io.tensorflux.internal.graph.SkippingControl;
import io.tensorflux.internal.support.AnswerComparison;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.FunctionId;

/**
 * Repeats some of a faster graph's real calls on the saved graph, and retires the faster
 * one for good if they disagree. A trial cannot foresee every input.
 */
final class LiveAudit {

	private static final System.Logger LOG = System.getLogger(LiveAudit.class.getName());

	private static final int FIRST_CALLS = 64;

	/** After the first calls, each has one chance in this many. */
	private static final int ONE_IN = 256;

	/**
	 * An audit sees thousands of times as many values as the trial did. With the trial's
	 * own limit, a rare large rounding error would in the end retire every graph.
	 */
	static final int TIMES_THE_TRIALS_LIMIT = 10;

	private static final CallControl CONTROL = CallControl.within(Duration.ofMinutes(1));

	private final SavedGraph origin;

	private final AnswerComparison comparison;

	private final double limit;

	private final AtomicInteger firstCallsLeft = new AtomicInteger(FIRST_CALLS);

	private volatile @Nullable String reasonForRetiring;

	LiveAudit(SavedGraph origin, AnswerComparison comparison, double trialsLimit) {
		this.origin = origin;
		this.comparison = comparison;
		this.limit = TIMES_THE_TRIALS_LIMIT * trialsLimit;
	}

	/** Returns null while the faster graph may be used. */
	@Nullable String reasonForRetiring() {
		return this.reasonForRetiring;
	}

	/** Is given each answer of the faster graph. It never keeps the caller waiting. */
	void sample(FunctionId id, GraphCall saved, List<List<Tensor>> parts, List<Tensor> answer) {
		boolean isFirst = this.firstCallsLeft.get() > 0;
		if (isFirst || ThreadLocalRandom.current().nextInt(ONE_IN) == 0) {
			List<List<Tensor>> kept = parts.stream().map(List::copyOf).toList();
			long bytes = Stream.concat(kept.stream().flatMap(List::stream), answer.stream())
				.mapToLong(Tensor::byteSize)
				.sum();
			if (this.origin.runInSpareTime(bytes, () -> repeat(id, saved, kept, answer)) && isFirst) {
				this.firstCallsLeft.decrementAndGet();
			}
		}
	}

	private void repeat(FunctionId id, GraphCall saved, List<List<Tensor>> parts, List<Tensor> answer) {
		if (this.reasonForRetiring != null) {
			return;
		}
		try {
			List<Tensor> right = saved.call(parts,
					new SkippingControl(CONTROL, result -> answer.get(result).equals(SkippingControl.SKIPPED)));
			this.comparison.learn(right);
			double deviation = this.comparison.deviation(right, answer);
			if (deviation <= this.limit) {
				this.origin.context().listener().audited(id, true);
			}
			else {
				retire(id, String.format(Locale.ROOT, "it moved the answer to a real call by %.1e", deviation));
			}
		}
		catch (TfException failure) {
			// A timeout or a model that has closed says nothing about the answer.
			if (OptimizedCall.isGraphsOwn(failure)) {
				retire(id, "it answered a real call that the saved graph refuses");
			}
		}
	}

	/** The cause is logged and shown, so it must hold none of the caller's values. */
	private void retire(FunctionId id, String cause) {
		this.reasonForRetiring = "the faster graph was retired, since " + cause;
		LOG.log(Level.WARNING, "The faster graph of the " + id + " is retired, since " + cause
				+ ". The saved graph answers from now on. Add such a request to the model's samples to have this found at load.");
		this.origin.context().listener().audited(id, false);
	}

}
