package io.tensorflux.codecs.spi;

import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Builds the small JSON replies and files that Jackson then writes. */
public interface JsonTrees {

	/** Makes an object from keys and values in turn, keeping their order. */
	static ObjectNode object(Object... pairs) {
		ObjectNode object = JsonMapper.shared().createObjectNode();
		for (int i = 0; i < pairs.length; i += 2) {
			object.putPOJO((String) pairs[i], pairs[i + 1]);
		}
		return object;
	}

}
