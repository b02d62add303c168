package io.tensorflux.serving.internal.time;

import java.time.Duration;

/** Works with time limits, of which zero means that there is none. */
public final class TimeLimits {

	private TimeLimits() {
	}

	public static Duration shorter(Duration first, Duration second) {
		return (first.isZero() || (!second.isZero() && second.compareTo(first) < 0)) ? second : first;
	}

}
