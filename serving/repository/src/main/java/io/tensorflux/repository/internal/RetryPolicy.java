package io.tensorflux.repository.internal;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;

import org.jspecify.annotations.Nullable;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

/**
 * Decides whether a load that failed is tried again although its files are unchanged, and
 * when.
 */
final class RetryPolicy {

	private static final Duration FIRST_DELAY = Duration.ofSeconds(1);

	private static final Duration LONGEST_DELAY = Duration.ofMinutes(5);

	/** A load that is slow to fail may wait this many times as long as it took. */
	private static final int DELAY_PER_LOAD_TIME = 10;

	/** The codes of trouble with time, memory, permissions or storage. */
	private static final Set<StatusCode> PASSING = Set.of(StatusCode.DEADLINE_EXCEEDED, StatusCode.RESOURCE_EXHAUSTED,
			StatusCode.UNAVAILABLE, StatusCode.PERMISSION_DENIED, StatusCode.ABORTED, StatusCode.CANCELLED,
			StatusCode.UNKNOWN);

	private RetryPolicy() {
	}

	/**
	 * Tells whether a failure may pass by itself. That includes a file that TensorFlow
	 * cannot find, which may lie outside the folder that is watched.
	 */
	static boolean mayPass(Throwable failure) {
		return !(failure instanceof TfException known) || PASSING.contains(known.code())
				|| known.problem().contains("No such file or directory");
	}

	/** Plans the try after a failed load. The wait doubles with each failure in a row. */
	static Retry next(@Nullable Retry earlier, VersionLoad failed, Duration loadTime, long now) {
		Duration longest = Collections.max(List.of(LONGEST_DELAY, loadTime.multipliedBy(DELAY_PER_LOAD_TIME)));
		Duration shortest = Collections.max(List.of(FIRST_DELAY, loadTime));
		Duration delay = (earlier == null) ? shortest
				: Collections.max(List.of(shortest, earlier.delay().multipliedBy(2)));
		return new Retry(failed, now, Collections.min(List.of(longest, delay)));
	}

	record Retry(VersionLoad failed, long failedAt, Duration delay) {

		/**
		 * A load that has timed out may still be running, and is not tried beside itself.
		 */
		boolean isDue(long now) {
			return !this.failed.running && now - this.failedAt >= this.delay.toNanos();
		}

	}

}
