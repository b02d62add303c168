package io.tensorflux.kafka.internal;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import org.apache.avro.generic.GenericEnumSymbol;
import org.apache.avro.generic.GenericFixed;
import org.apache.avro.generic.IndexedRecord;
import org.apache.avro.util.Utf8;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.node.ObjectNode;

import org.springframework.util.ClassUtils;

import io.tensorflux.TensorSpec;

/**
 * Turns what a deserialiser gives into a row of JSON, so that its values are converted as
 * those of any other record.
 */
final class ObjectRows {

	private static final JsonMapper MAPPER = JsonMapper.builder()
		.disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS)
		.addModule(conversions())
		.build();

	private ObjectRows() {
	}

	static JsonNode tree(Object value) {
		// Deserialisers for JSON Schema give the trees of Jackson 2, which print as JSON.
		return value.getClass().getName().startsWith("com.fasterxml.jackson.databind.node.") ? parse(value.toString())
				: MAPPER.valueToTree(value);
	}

	static JsonNode parse(String json) {
		return MAPPER.readTree(json);
	}

	/** Leaves out the fields that are no input, as a schema serves other readers too. */
	static byte[] json(JsonNode row, List<TensorSpec> inputs) {
		return MAPPER.writeValueAsBytes((row instanceof ObjectNode fields)
				? MAPPER.createObjectNode().setAll(fields).retain(inputs.stream().map(TensorSpec::name).toList())
				: row);
	}

	private static SimpleModule conversions() {
		SimpleModule module = new SimpleModule();
		convert(module, byte[].class, bytes -> Map.of("b64", Base64.getEncoder().encodeToString(bytes)));
		convert(module, ByteBuffer.class, buffer -> ByteString.copyFrom(buffer.duplicate()));
		convert(module, ByteString.class, ByteString::toByteArray);
		convert(module, EnumValueDescriptor.class, EnumValueDescriptor::getName);
		convert(module, Message.class, message -> {
			Map<String, @Nullable Object> fields = new HashMap<>();
			message.getDescriptorForType()
				.getFields()
				.forEach(field -> fields.put(field.getName(), (field.hasPresence() && !message.hasField(field)) ? null
						: unsigned(field, message.getField(field))));
			return fields;
		});
		if (ClassUtils.isPresent("org.apache.avro.Schema", ObjectRows.class.getClassLoader())) {
			AvroConversions.addTo(module);
		}
		return module;
	}

	/** Protobuf keeps unsigned numbers in Java's signed types. */
	private static Object unsigned(FieldDescriptor field, Object value) {
		if (value instanceof List<?> list) {
			return list.stream().map(element -> unsigned(field, element)).toList();
		}
		return switch (field.getType()) {
			case UINT32, FIXED32 -> Integer.toUnsignedLong((Integer) value);
			case UINT64, FIXED64 -> new BigInteger(Long.toUnsignedString((Long) value));
			default -> value;
		};
	}

	private static <T> void convert(SimpleModule module, Class<T> type, Function<T, Object> conversion) {
		module.addSerializer(type, new ValueSerializer<T>() {
			@Override
			public void serialize(T value, JsonGenerator json, SerializationContext context) {
				context.writeValue(json, conversion.apply(value));
			}
		});
	}

	/** This is a class of its own, because Avro may be absent. */
	private static final class AvroConversions {

		static void addTo(SimpleModule module) {
			convert(module, Utf8.class, Object::toString);
			convert(module, GenericEnumSymbol.class, Object::toString);
			convert(module, GenericFixed.class, GenericFixed::bytes);
			convert(module, IndexedRecord.class, record -> {
				Map<String, @Nullable Object> fields = new HashMap<>();
				record.getSchema().getFields().forEach(field -> fields.put(field.name(), record.get(field.pos())));
				return fields;
			});
		}

	}

}
