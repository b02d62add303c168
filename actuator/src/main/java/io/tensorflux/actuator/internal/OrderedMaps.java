package io.tensorflux.actuator.internal;

import java.util.LinkedHashMap;
import java.util.Map;

/** Builds the JSON objects of the endpoint's replies and of the health details. */
final class OrderedMaps {

	private OrderedMaps() {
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
