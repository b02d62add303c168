package io.tensorflux.repository.internal;

import java.time.Duration;
import java.util.Set;

import org.jspecify.annotations.Nullable;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

/** The plan to try a failed load again although its files are unchanged. */
record LoadRetry(VersionLoad failed, long failedAt, long delayNanos) {

	private static final long FIRST_DELAY = Duration.ofSeconds(1).toNanos();

	private static final long LONGEST_DELAY = Duration.ofMinutes(5).toNanos();

	/** A load that is slow to fail may wait this many times as long as it took. */
	private static final int DELAY_PER_LOAD_TIME = 10;

	/** The codes of trouble with time, memory, permissions or storage. */
	private static final Set<StatusCode> PASSING = Set.of(StatusCode.DEADLINE_EXCEEDED, StatusCode.RESOURCE_EXHAUSTED,
			StatusCode.UNAVAILABLE, StatusCode.PERMISSION_DENIED, StatusCode.ABORTED, StatusCode.CANCELLED,
			StatusCode.UNKNOWN);

	/**
	 * Tells whether a failure may pass by itself. That includes a file that TensorFlow
	 * cannot find, which may lie outside the folder that is watched.
	 */
	static boolean mayPass(Throwable failure) {
		return !(failure instanceof TfException known) || PASSING.contains(known.code())
				|| known.problem().contains("No such file or directory");
	}

	/** Plans the try after a failed load. The wait doubles with each failure in a row. */
	static LoadRetry after(@Nullable LoadRetry earlier, VersionLoad failed, long loadNanos, long now) {
		long delay = Math.max(Math.max(FIRST_DELAY, loadNanos), (earlier != null) ? 2 * earlier.delayNanos : 0);
		return new LoadRetry(failed, now, Math.min(delay, Math.max(LONGEST_DELAY, DELAY_PER_LOAD_TIME * loadNanos)));
	}

	/** A load that timed out may still be running, and is not tried beside itself. */
	boolean isDue(VersionLoader loader) {
		return !loader.running.contains(this.failed) && loader.clock.nanoTime() - this.failedAt >= this.delayNanos;
	}

}
