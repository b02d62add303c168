package io.tensorflux.protocol.internal;

import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Builds the small replies that Jackson then writes. */
public final class JsonTrees {

	private JsonTrees() {
	}

	/** Makes an object from keys and values in turn, keeping their order. */
	public static ObjectNode object(Object... pairs) {
		ObjectNode object = JsonMapper.shared().createObjectNode();
		for (int i = 0; i < pairs.length; i += 2) {
			object.putPOJO((String) pairs[i], pairs[i + 1]);
		}
		return object;
	}

}
