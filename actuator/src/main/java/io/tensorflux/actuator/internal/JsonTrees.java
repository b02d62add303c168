package io.tensorflux.actuator.internal;

import java.util.LinkedHashMap;
import java.util.Map;

/** Builds the endpoint's replies and the health details from plain maps and lists. */
final class JsonTrees {

	private JsonTrees() {
	}

	/** Makes an object from alternating keys and values, and keeps their order. */
	static Map<String, Object> object(Object... pairs) {
		Map<String, Object> object = new LinkedHashMap<>();
		for (int i = 0; i < pairs.length; i += 2) {
			object.put((String) pairs[i], pairs[i + 1]);
		}
		return object;
	}

}
