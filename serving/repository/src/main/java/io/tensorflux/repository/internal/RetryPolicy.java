package io.tensorflux.repository.internal;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

/**
 * Decides whether a load that failed is tried again although its files are unchanged, and
 * when.
 */
final class RetryPolicy {

	static final Duration FIRST_DELAY = Duration.ofSeconds(1);

	private static final Duration LONGEST_DELAY = Duration.ofMinutes(5);

	/**
	 * A load that is slow to fail may take at most about this share of the time, as one
	 * in so many.
	 */
	private static final int DELAY_PER_LOAD_TIME = 10;

	/** The codes of trouble with time, memory, permissions or storage. */
	private static final Set<StatusCode> PASSING = Set.of(StatusCode.DEADLINE_EXCEEDED, StatusCode.RESOURCE_EXHAUSTED,
			StatusCode.UNAVAILABLE, StatusCode.PERMISSION_DENIED, StatusCode.ABORTED, StatusCode.CANCELLED,
			StatusCode.UNKNOWN);

	private RetryPolicy() {
	}

	/**
	 * A file that TensorFlow cannot find may lie outside the version's folder, where
	 * nobody would see it arrive. Any other fault is in the version's own files.
	 */
	static boolean mayPass(Throwable failure) {
		return !(failure instanceof TfException known) || PASSING.contains(known.code())
				|| known.problem().contains("No such file or directory");
	}

	/** Returns the wait after that many failures in a row, which doubles with each. */
	static Duration delay(int failures, Duration loadTime) {
		Duration first = Collections.max(List.of(FIRST_DELAY, loadTime));
		Duration longest = Collections.max(List.of(LONGEST_DELAY, loadTime.multipliedBy(DELAY_PER_LOAD_TIME)));
		return Collections.min(List.of(longest, first.multipliedBy(1L << Math.min(failures - 1, 20))));
	}

}
