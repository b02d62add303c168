package io.tensorflux.autoconfigure;

import java.time.Duration;
import java.util.Collections;
import java.util.List;

import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.env.Environment;

/**
 * The one period in which HTTP, gRPC and Kafka finish their work. Spring gives each phase
 * that much time, so they all stop in the same phase, and none of them blocks it.
 */
record ShutdownPeriod(Duration length) {

	/** The phase of the web server's graceful shutdown, in Spring Boot 3.5 and 4. */
	static final int PHASE = SmartLifecycle.DEFAULT_PHASE - 1024;

	/**
	 * Closing the servers and the context takes up to this long once calls have ended.
	 */
	private static final Duration FOR_CLOSING = Duration.ofSeconds(3);

	static ShutdownPeriod of(Environment environment) {
		return new ShutdownPeriod(Binder.get(environment)
			.bind("spring.lifecycle.timeout-per-shutdown-phase", Duration.class)
			.orElseGet(() -> Duration.ofSeconds(30)));
	}

	/** Returns how long calls and streams may go on. */
	Duration forCalls() {
		return this.length.minus(Collections.min(List.of(FOR_CLOSING, this.length.dividedBy(10))));
	}

	/** Returns how long clients have to take their last replies. */
	Duration forConnections() {
		return forCalls().plus(this.length.minus(forCalls()).dividedBy(5));
	}

}
