package io.tensorflux.internal.capi;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;

import org.jspecify.annotations.Nullable;

import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.GraphKind;
import io.tensorflux.internal.graph.GraphTraits;

/**
 * Decides whether a session runs one graph on the calling thread or on TensorFlow's pool.
 * <ul>
 * <li>A graph that waits always uses the pool, and so does one that could overflow a Java
 * thread's stack. For a graph with loops, {@link LoopPlacement} finds that out first.
 * <li>A call that was measured to be quick stays on the calling thread, because handing
 * it over would cost more than the pool could gain.
 * <li>A heavier call is tried in both places now and then, and uses the pool only where
 * that is clearly faster. The pool wins for wide graphs on idle cores. A chain of ops
 * only loses there, since each thread has a malloc arena of its own whose pages must be
 * faulted in.
 * </ul>
 * The cost of a call depends on its input, so the measurements are kept for each power of
 * two of the input's size. Another back end makes the same choice for its own pool, with
 * other limits.
 */
public final class ExecutionPolicy {

	/** The calls at the start of each period, which alternate between the two places. */
	static final int TRIAL_CALLS = 8;

	/**
	 * The calls after which the trial is repeated, since its result depends on the load.
	 */
	static final int PERIOD = 256;

	/**
	 * The period once the pool has won by far, so that the slow calls stay out of a p99.
	 */
	static final int LONG_PERIOD = 4096;

	/** If the pool takes less than this share of the time, the trial ends halfway. */
	private static final double WINS_BY_FAR = 0.6;

	/** Batches have a higher limit, since other workers keep the other cores busy. */
	private static final Limits TENSORFLOW = new Limits(500_000, 20_000_000, 0.8);

	/** Loops have a pool with few threads, where a wrong choice costs little. */
	private static final Limits LOOPS = new Limits(500_000, 20_000_000, 0.95);

	/**
	 * A quick size turns heavy after this many slow calls in a row, since one slow call
	 * may only mean a busy machine.
	 */
	private static final int SLOW_CALLS_TO_BE_HEAVY = 8;

	private final AtomicReferenceArray<@Nullable Measurements> bySize = new AtomicReferenceArray<>(2 * Long.SIZE);

	private final boolean mayUseCallingThread;

	/**
	 * A call that takes the pool longer than this could miss the timeout on one thread.
	 */
	private final long longestNanos;

	private final Limits limits;

	/**
	 * Makes the policy of a back end whose calls may always run on the calling thread.
	 */
	public ExecutionPolicy(Limits limits) {
		this.limits = limits;
		this.mayUseCallingThread = true;
		this.longestNanos = Long.MAX_VALUE;
	}

	ExecutionPolicy(GraphTraits graph, Duration timeout, int cores) {
		this.limits = (graph.kind() == GraphKind.LOOPS) ? LOOPS : TENSORFLOW;
		this.mayUseCallingThread = graph.kind() != GraphKind.WAITS && graph.fitsJavaStack();
		this.longestNanos = timeout.isZero() ? Long.MAX_VALUE : TimeUnit.NANOSECONDS.convert(timeout) / cores;
	}

	/** Returns the size by which measurements are kept. */
	public static long inputBytes(List<List<Tensor>> parts) {
		long bytes = 0;
		for (List<Tensor> part : parts) {
			for (Tensor argument : part) {
				// Counting the elements too gives empty strings a cost.
				bytes += argument.byteSize() + argument.size();
			}
		}
		return bytes;
	}

	public boolean isQuick(long inputBytes, boolean batch) {
		return measurements(inputBytes, batch).quick;
	}

	/** Decides for one call, or for one batch of several parts. */
	public Decision decide(long inputBytes, boolean batch) {
		return this.mayUseCallingThread ? measurements(inputBytes, batch).decide() : Decision.POOL;
	}

	/** Tells whether a call takes the pool so long that one thread could be too late. */
	boolean needsPool(long inputBytes, boolean batch) {
		return measurements(inputBytes, batch).needsPool();
	}

	/**
	 * Learns from a call that succeeded. It may have used the pool against the decision.
	 */
	public void record(Decision decision, long inputBytes, boolean batch, boolean usedPool, long nanos) {
		if (this.mayUseCallingThread) {
			Measurements measurements = measurements(inputBytes, batch);
			measurements.recordSpeed(nanos <= (batch ? this.limits.quickBatchNanos : this.limits.quickCallNanos));
			if (!decision.quick()) {
				measurements.recordHeavyCall(decision.trial(), usedPool, nanos, inputBytes);
			}
		}
	}

	private Measurements measurements(long inputBytes, boolean batch) {
		int index = Long.SIZE - Long.numberOfLeadingZeros(inputBytes) + (batch ? Long.SIZE : 0);
		Measurements known = this.bySize.get(index);
		return (known != null) ? known : Objects
			.requireNonNull(this.bySize.updateAndGet(index, other -> (other != null) ? other : new Measurements()));
	}

	/**
	 * Whether one call should run on the pool, whether calls of its size are quick, and
	 * whether its time is used to compare the two places.
	 */
	public record Decision(boolean pool, boolean quick, boolean trial) {

		public static final Decision POOL = new Decision(true, false, false);

		public static final Decision QUICK = new Decision(false, true, false);

		public static final Decision CALLING_THREAD = new Decision(false, false, false);

	}

	/**
	 * How long a quick call and a quick batch may take.
	 *
	 * @param wins the pool must take less than this share of the time, or noise would
	 * choose it
	 */
	public record Limits(long quickCallNanos, long quickBatchNanos, double wins) {
	}

	/** What is known about the calls of one size. */
	private final class Measurements {

		private final AtomicInteger slowCalls = new AtomicInteger();

		private volatile boolean quick;

		private int callInPeriod = -1;

		private long lastPoolNanos;

		/** The best times of this period's trial, for each byte of input. */
		private double bestOnPool;

		private double bestOnCallingThread;

		Decision decide() {
			return this.quick ? Decision.QUICK : decideForHeavyCall();
		}

		private synchronized Decision decideForHeavyCall() {
			this.callInPeriod = (this.callInPeriod + 1) % (poolTakesLessThan(WINS_BY_FAR) ? LONG_PERIOD : PERIOD);
			int call = this.callInPeriod;
			if (call == 0) {
				this.bestOnPool = Double.POSITIVE_INFINITY;
				this.bestOnCallingThread = Double.POSITIVE_INFINITY;
			}
			boolean trial = call < TRIAL_CALLS;
			boolean pool = trial ? call % 2 == 0 || (call > TRIAL_CALLS / 2 && poolTakesLessThan(WINS_BY_FAR))
					: poolTakesLessThan(ExecutionPolicy.this.limits.wins);
			return new Decision(pool || needsPool(), false, trial);
		}

		synchronized boolean needsPool() {
			return this.lastPoolNanos > ExecutionPolicy.this.longestNanos;
		}

		/** Quick calls only read here, so that threads do not contend for the fields. */
		void recordSpeed(boolean wasQuick) {
			if (wasQuick && (!this.quick || this.slowCalls.get() > 0)) {
				this.slowCalls.set(0);
				this.quick = true;
			}
			else if (!wasQuick && this.quick && this.slowCalls.incrementAndGet() >= SLOW_CALLS_TO_BE_HEAVY) {
				this.quick = false;
			}
		}

		synchronized void recordHeavyCall(boolean trial, boolean usedPool, long nanos, long inputBytes) {
			double cost = trial ? nanos / (inputBytes + 1.0) : Double.POSITIVE_INFINITY;
			if (usedPool) {
				this.lastPoolNanos = nanos;
				this.bestOnPool = Math.min(this.bestOnPool, cost);
			}
			else {
				this.bestOnCallingThread = Math.min(this.bestOnCallingThread, cost);
			}
		}

		/** The pool cannot win before the calling thread has been tried. */
		private boolean poolTakesLessThan(double share) {
			return Double.isFinite(this.bestOnCallingThread) && this.bestOnPool < share * this.bestOnCallingThread;
		}

	}

}
