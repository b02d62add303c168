package io.tensorflux.web.internal;

import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors;
import com.google.protobuf.Message;

/**
 * Protobuf's JSON form as TF Serving prints it: snake_case keys, defaults included,
 * 64-bit integers as strings.
 */
final class ProtoTrees {

	private ProtoTrees() {
	}

	static Map<String, Object> of(Message message) {
		Map<String, Object> tree = new LinkedHashMap<>();
		for (Descriptors.FieldDescriptor field : message.getDescriptorForType().getFields()) {
			if (field.isMapField()) {
				Map<Object, Object> entries = new TreeMap<>();
				((List<?>) message.getField(field)).stream()
					.map(entry -> of((Message) entry))
					.forEach(entry -> entries.put(entry.get("key"), entry.get("value")));
				tree.put(field.getName(), entries);
			}
			else if (!field.hasPresence() || message.hasField(field)) {
				tree.put(field.getName(), value(message.getField(field)));
			}
		}
		return tree;
	}

	private static Object value(Object value) {
		if (value instanceof List<?> list) {
			return list.stream().map(ProtoTrees::value).toList();
		}
		if (value instanceof Message message) {
			return of(message);
		}
		if (value instanceof ByteString bytes) {
			return Base64.getEncoder().encodeToString(bytes.toByteArray());
		}
		return (value instanceof Long) ? value.toString() : value;
	}

}
