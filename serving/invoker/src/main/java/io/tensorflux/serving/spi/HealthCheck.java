package io.tensorflux.serving.spi;

import java.util.Map;

/**
 * A source of health that knows no framework, since Spring Boot 3 and 4 each have their
 * own types for it.
 */
public interface HealthCheck {

	Report check();

	/**
	 * What a check has found.
	 *
	 * @param status {@code UP}, {@code DOWN} or {@code DEGRADED}
	 * @param details a tree for JSON
	 */
	record Report(String status, Map<String, Object> details) {
	}

}
