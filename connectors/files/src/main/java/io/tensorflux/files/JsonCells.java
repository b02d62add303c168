package io.tensorflux.files;

import java.io.OutputStream;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.io.NumberOutput;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.core.json.JsonWriteFeature;

import io.tensorflux.InvalidInputException;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.support.ErrorText;

/** Reads and writes cells as JSON. Bytes are {@code {"b64": "..."}}, as on HTTP. */
final class JsonCells {

	private static final JsonFactory JSON = JsonFactory.builder()
		.streamReadConstraints(
				StreamReadConstraints.builder().maxNestingDepth(64).maxNumberLength(CellParser.MAX_NUMBER).build())
		// pandas writes a list of texts with single quotes.
		.enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS, JsonReadFeature.ALLOW_SINGLE_QUOTES)
		.disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS)
		.enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
		.rootValueSeparator("")
		.build();

	private JsonCells() {
	}

	static @Nullable Object parse(String text) {
		try (JsonParser json = JSON.createParser(ObjectReadContext.empty(), text)) {
			json.nextToken();
			Object value = read(json);
			if (json.nextToken() != null) {
				throw new InvalidInputException("There is more after the JSON value.", "");
			}
			return value;
		}
		catch (JacksonException malformed) {
			int column = Objects.requireNonNullElse(malformed.getLocation(), TokenStreamLocation.NA).getColumnNr();
			throw new InvalidInputException("This is not valid JSON" + ((column > 0) ? " at column " + column : "")
					+ ": " + JsonBody.reason(malformed) + ".", "");
		}
	}

	static boolean isBinary(Map<?, ?> object) {
		return object.size() == 1 && object.get("b64") instanceof String;
	}

	static JsonGenerator generator(OutputStream out) {
		return JSON.createGenerator(ObjectWriteContext.empty(), out);
	}

	/**
	 * Returns a cell as one text: a list, a map or bytes as JSON, and null as nothing.
	 */
	static String text(@Nullable Object cell) {
		if (cell instanceof String text) {
			return text;
		}
		if (cell instanceof Float number) {
			return NumberOutput.toString(number.floatValue(), true);
		}
		if (cell instanceof Boolean || cell instanceof Long || cell instanceof JsonNumber) {
			return cell.toString();
		}
		if (cell instanceof Double number) {
			return NumberOutput.toString(number.doubleValue(), true);
		}
		if (cell instanceof List || cell instanceof Map || cell instanceof byte[]) {
			StringWriter text = new StringWriter();
			try (JsonGenerator json = JSON.createGenerator(ObjectWriteContext.empty(), text)) {
				write(json, cell);
			}
			return text.toString();
		}
		return (cell instanceof BigDecimal number) ? number.toPlainString() : Objects.toString(cell, "");
	}

	static void write(JsonGenerator json, @Nullable Object cell) {
		if (cell == null) {
			json.writeNull();
		}
		else if (cell instanceof Number || cell instanceof Boolean) {
			json.writeRawValue(text(cell));
		}
		else if (cell instanceof List<?> list) {
			json.writeStartArray();
			list.forEach(part -> write(json, part));
			json.writeEndArray();
		}
		else if (cell instanceof Map<?, ?> map) {
			json.writeStartObject();
			map.forEach((key, part) -> write(json.writeName(text(key)), part));
			json.writeEndObject();
		}
		else if (cell instanceof byte[] bytes) {
			json.writeStartObject().writeBinaryProperty("b64", bytes).writeEndObject();
		}
		else {
			json.writeString(cell.toString());
		}
	}

	private static @Nullable Object read(JsonParser json) {
		return switch (json.currentToken()) {
			case START_OBJECT -> {
				Map<String, @Nullable Object> object = new LinkedHashMap<>();
				for (String key = json.nextName(); key != null; key = json.nextName()) {
					if (object.containsKey(key)) {
						throw new InvalidInputException("The key '" + ErrorText.shorten(key) + "' is given twice.", "");
					}
					json.nextToken();
					object.put(key, read(json));
				}
				yield object;
			}
			case START_ARRAY -> {
				List<@Nullable Object> list = new ArrayList<>();
				while (json.nextToken() != JsonToken.END_ARRAY) {
					list.add(read(json));
				}
				yield list;
			}
			case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT ->
				new JsonNumber(json.getString(), json.currentToken() == JsonToken.VALUE_NUMBER_INT);
			case VALUE_TRUE, VALUE_FALSE -> json.getBooleanValue();
			case VALUE_NULL -> null;
			default -> json.getString();
		};
	}

}
