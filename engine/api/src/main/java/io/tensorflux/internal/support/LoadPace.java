package io.tensorflux.internal.support;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;

/**
 * Has a load rest between its steps while calls arrive, so that it takes a small share of
 * the machine. A load keeps two cores busy, one with its own work and one with compiling
 * its Java code, and its trials spread over all of them. A thread that wakes for a call
 * then waits for the scheduler's next tick, which costs more than a small call does.
 * <p>
 * A lower priority cannot take the place of this. The compiler's threads and TensorFlow's
 * would not have it, the pools that a load starts would keep it for good, and it could
 * not be raised again for a load that starves.
 */
public final class LoadPace {

	/** A load rests this many times as long as it works, divided by the cores. */
	private static final double RESTS_ON_ONE_CORE = 10;

	/** So a small model loads without a rest. */
	private static final long FREE_NANOS = TimeUnit.MILLISECONDS.toNanos(300);

	/** So a load ends in good time under any traffic. */
	private static final long MAX_REST_NANOS = TimeUnit.SECONDS.toNanos(20);

	/** Traffic has ended when no call has started for this long. */
	private static final long SILENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

	private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

	private static final ThreadLocal<@Nullable LoadPace> CURRENT = new ThreadLocal<>();

	/** Counts the looks that found a call of any context, since all share the cores. */
	private static final AtomicLong SIGHTINGS = new AtomicLong();

	private static volatile boolean hasUnseenCall;

	private final Timing timing;

	private final double restsForWork;

	private final BooleanSupplier isUnwanted;

	private final AtomicLong restedNanos = new AtomicLong();

	private long sightings;

	private long trafficEnds;

	private long started;

	private long cpuAtStart;

	/** The work for which it has rested already, or need not. */
	private long settledNanos = FREE_NANOS;

	/** Makes the pace of one load, which stops resting once nobody wants its result. */
	public LoadPace(BooleanSupplier isUnwanted) {
		this(isUnwanted, Runtime.getRuntime().availableProcessors(), new Timing() {
		});
	}

	LoadPace(BooleanSupplier isUnwanted, int cores, Timing timing) {
		this.isUnwanted = isUnwanted;
		this.restsForWork = RESTS_ON_ONE_CORE / cores;
		this.timing = timing;
	}

	/** Notes that a call starts. Most calls only read here, so threads do not contend. */
	public static void noteCall() {
		if (!hasUnseenCall && CURRENT.get() == null) {
			hasUnseenCall = true;
		}
	}

	/**
	 * Marks the end of a step, at which the thread holds no lock that a call needs. It
	 * does nothing outside {@link #run}.
	 */
	public static void yieldToCalls() {
		LoadPace pace = CURRENT.get();
		if (pace != null) {
			pace.rest();
		}
	}

	/** Runs a load on this thread. */
	public <T> T run(Supplier<T> load) {
		this.sightings = look();
		this.started = this.timing.now();
		this.trafficEnds = this.started;
		this.cpuAtStart = this.timing.cpuOfThread();
		CURRENT.set(this);
		try {
			return load.get();
		}
		finally {
			CURRENT.remove();
		}
	}

	/** Returns how long it has rested so far. Any thread may ask. */
	public Duration rested() {
		return Duration.ofNanos(this.restedNanos.get());
	}

	private void rest() {
		long worked = workedNanos();
		long left = Math.min((long) (this.restsForWork * (worked - this.settledNanos)),
				MAX_REST_NANOS - this.restedNanos.get());
		this.settledNanos = Math.max(this.settledNanos, worked);
		while (hasTraffic() && left > 0 && !this.isUnwanted.getAsBoolean() && !Thread.currentThread().isInterrupted()) {
			long start = this.timing.now();
			this.timing.sleep(Math.min(left, POLL_NANOS));
			long slept = this.timing.now() - start;
			this.restedNanos.addAndGet(slept);
			left -= slept;
		}
	}

	/**
	 * The time that has passed includes what pools did for the load. But on a busy
	 * machine it is mostly waiting for a core, which calls for no rest.
	 */
	private long workedNanos() {
		long passed = this.timing.now() - this.started - this.restedNanos.get();
		return (this.cpuAtStart < 0) ? passed : Math.min(passed, 2 * (this.timing.cpuOfThread() - this.cpuAtStart));
	}

	private boolean hasTraffic() {
		long seen = look();
		if (seen != this.sightings) {
			this.sightings = seen;
			this.trafficEnds = this.timing.now() + SILENCE_NANOS;
		}
		return this.timing.now() - this.trafficEnds < 0;
	}

	private static long look() {
		if (hasUnseenCall) {
			hasUnseenCall = false;
			return SIGHTINGS.incrementAndGet();
		}
		return SIGHTINGS.get();
	}

	/** The clocks, in nanoseconds, which tests move by hand. */
	interface Timing {

		default long now() {
			return System.nanoTime();
		}

		/** Is negative where the JVM does not measure it. */
		default long cpuOfThread() {
			ThreadMXBean threads = ManagementFactory.getThreadMXBean();
			return threads.isCurrentThreadCpuTimeSupported() ? threads.getCurrentThreadCpuTime() : -1;
		}

		default void sleep(long nanos) {
			LockSupport.parkNanos(nanos);
		}

	}

}
