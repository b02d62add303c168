package io.tensorflux.files;

import java.io.OutputStream;
import java.io.Reader;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.io.NumberOutput;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;

import io.tensorflux.InvalidInputException;
import io.tensorflux.codecs.spi.JsonBody;

/** Reads and writes cells as JSON. Bytes are {@code {"b64": "..."}}, as on HTTP. */
final class JsonCells {

	private static final JsonFactory JSON = JsonFactory.builder()
		.streamReadConstraints(
				StreamReadConstraints.builder().maxNestingDepth(64).maxNumberLength(CellParser.MAX_NUMBER).build())
		// pandas writes a list of texts with single quotes.
		.enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS, JsonReadFeature.ALLOW_SINGLE_QUOTES)
		.enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
		.disable(StreamReadFeature.AUTO_CLOSE_SOURCE)
		.rootValueSeparator("")
		.build();

	/**
	 * Java leaves out seconds and fractions that are zero, but readers such as pandas
	 * take the form of a whole column from its first cell.
	 */
	private static final DateTimeFormatter TIME = new DateTimeFormatterBuilder().appendPattern("HH:mm:ss")
		.appendFraction(ChronoField.NANO_OF_SECOND, 6, 9, true)
		.toFormatter(Locale.ROOT);

	private JsonCells() {
	}

	static @Nullable Object parse(String text) {
		try (JsonParser json = NumberReader.TREES.createParser(text)) {
			Object value = NumberReader.TREES.readValue(json);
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

	static JsonParser parser(Reader text) {
		return NumberReader.TREES.createParser(text);
	}

	/** Reads the value at which a {@link #parser} stands. */
	static @Nullable Object read(JsonParser json) {
		return NumberReader.TREES.readValue(json);
	}

	static boolean isBinary(Map<?, ?> object) {
		return object.size() == 1 && object.get("b64") instanceof String;
	}

	static JsonGenerator generator(OutputStream out) {
		return JSON.createGenerator(ObjectWriteContext.empty(), out);
	}

	/** Returns a list, a map or bytes as JSON, null as nothing, and the rest as text. */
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
		if (cell instanceof Instant instant) {
			return text(LocalDateTime.ofInstant(instant, ZoneOffset.UTC)) + "Z";
		}
		if (cell instanceof LocalDateTime time) {
			return time.toLocalDate() + "T" + text(time.toLocalTime());
		}
		if (cell instanceof LocalTime time) {
			return TIME.format(time);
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
			json.writeString(text(cell));
		}
	}

	/** Keeps a number's digits. Only a job that reads JSON sets up its mapper. */
	private static final class NumberReader extends ValueDeserializer<Number> {

		static final ObjectReader TREES = JsonMapper.builder(JSON)
			.addModule(new SimpleModule().addDeserializer(Number.class, new NumberReader()))
			.disable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
			.build()
			.readerFor(Object.class);

		@Override
		public Number deserialize(JsonParser json, DeserializationContext context) {
			return new JsonNumber(json.getString(), json.isExpectedNumberIntToken());
		}

	}

}
