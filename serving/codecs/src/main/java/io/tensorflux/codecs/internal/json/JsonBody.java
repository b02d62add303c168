package io.tensorflux.codecs.internal.json;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;

import io.tensorflux.InvalidInputException;
import io.tensorflux.codecs.internal.convert.Missing;

/**
 * Bytes of JSON, with the limits on reading them. Whatever is wrong with them is an
 * {@link InvalidInputException}.
 */
public final class JsonBody {

	private static final int LARGE = 1 << 20;

	private static final byte[] BYTE_ORDER_MARK = "\uFEFF".getBytes(StandardCharsets.UTF_8);

	final JsonLimits limits;

	/** Is told of the memory that reading is about to take, and may throw. */
	final LongConsumer allocating;

	final Missing missing;

	byte[] bytes;

	int length;

	public JsonBody(byte[] bytes, int length, JsonLimits limits, LongConsumer allocating) {
		this(bytes, length, limits, allocating, Missing.REFUSED);
	}

	private JsonBody(byte[] bytes, int length, JsonLimits limits, LongConsumer allocating, Missing missing) {
		this.missing = missing;
		this.bytes = bytes;
		this.length = length;
		this.limits = limits;
		this.allocating = allocating;
	}

	public static JsonBody of(byte[] bytes) {
		return new JsonBody(bytes, bytes.length, JsonLimits.DEFAULTS, size -> {
		});
	}

	/** Returns the same bytes, with that meaning for a null among a tensor's values. */
	public JsonBody withMissing(Missing meaning) {
		return new JsonBody(this.bytes, this.length, this.limits, this.allocating, meaning);
	}

	/** Gives the reader a parser at the first token, if there is one. */
	public <T extends @Nullable Object> T read(String usage, Function<JsonParser, T> reader) {
		return parse(this.limits.documents, 0, usage, reader);
	}

	/** As {@link #read}, for a body that must be one object. */
	public <T extends @Nullable Object> T readObject(String usage, Function<JsonParser, T> reader) {
		return read(usage, json -> {
			if (json.currentToken() != JsonToken.START_OBJECT) {
				throw new InvalidInputException(
						(json.currentToken() == null) ? "The body is empty." : "The body is not a JSON object.", usage);
			}
			T result = reader.apply(json);
			if (result != null && json.nextToken() != null) {
				throw new InvalidInputException("The body goes on after its JSON object.", "Send one object. " + usage);
			}
			return result;
		});
	}

	/** Returns how many bytes of a byte order mark a line starts with. */
	public static int markLength(byte[] line, int length) {
		int mark = BYTE_ORDER_MARK.length;
		return (length >= mark && Arrays.equals(line, 0, mark, BYTE_ORDER_MARK, 0, mark)) ? mark : 0;
	}

	/**
	 * Passes on each key of an object, with the parser at its value. What the reader
	 * leaves alone is skipped.
	 */
	public static void properties(JsonParser json, Consumer<String> reader) {
		for (String key = json.nextName(); key != null; key = json.nextName()) {
			json.nextToken();
			reader.accept(key);
			json.skipChildren();
		}
	}

	/** Copies the value at the parser, digit for digit, to be read when more is known. */
	public static byte[] copy(JsonParser json) {
		return toBytes(target -> {
			int depth = 0;
			do {
				JsonToken token = json.currentToken();
				depth += token.isStructStart() ? 1 : (token.isStructEnd() ? -1 : 0);
				if (token.isNumeric()) {
					target.writeNumber(json.getString());
				}
				else {
					target.copyCurrentEvent(json);
				}
			}
			while (depth > 0 && json.nextToken() != null);
		});
	}

	public static void write(OutputStream out, Consumer<JsonGenerator> value) {
		try (JsonGenerator json = JsonLimits.DEFAULTS.documents.createGenerator(ObjectWriteContext.empty(), out)) {
			value.accept(json);
		}
	}

	public static byte[] toBytes(Consumer<JsonGenerator> value) {
		ByteArrayOutputStream out = new ByteArrayOutputStream();
		write(out, value);
		return out.toByteArray();
	}

	/**
	 * Writes maps, lists, booleans and finite numbers, a {@link Part} as it likes, and
	 * all else as its text.
	 */
	public static void writeTree(JsonGenerator json, Object tree) {
		if (tree instanceof Map<?, ?> map) {
			json.writeStartObject();
			map.forEach((key, value) -> writeTree(json.writeName(String.valueOf(key)), value));
			json.writeEndObject();
		}
		else if (tree instanceof Collection<?> list) {
			json.writeStartArray();
			list.forEach(value -> writeTree(json, value));
			json.writeEndArray();
		}
		else if (tree instanceof Part part) {
			part.write(json);
		}
		else if ((tree instanceof Number number && Double.isFinite(number.doubleValue())) || tree instanceof Boolean) {
			json.writeRawValue(tree.toString());
		}
		else {
			json.writeString(tree.toString());
		}
	}

	/**
	 * Makes an object for {@link #writeTree} from keys and values in turn, keeping their
	 * order.
	 */
	public static Map<String, Object> object(Object... pairs) {
		Map<String, Object> map = new LinkedHashMap<>();
		for (int i = 0; i < pairs.length; i += 2) {
			map.put((String) pairs[i], pairs[i + 1]);
		}
		return map;
	}

	/** Returns the string at the parser as UTF-8. */
	byte[] bytes(JsonParser json) {
		return decode(json, 5, () -> json.getString().getBytes(StandardCharsets.UTF_8));
	}

	/**
	 * Decoding a string takes several times its length for a moment. So in a large body
	 * its length is found, and charged, first.
	 */
	byte[] decode(JsonParser json, int factor, Supplier<byte[]> decoder) {
		long passing = 0;
		if (this.length > LARGE) {
			int from = (int) Math.max(0, json.currentTokenLocation().getByteOffset());
			int end = from + 1;
			while (end < this.length && this.bytes[end] != '"') {
				end += (this.bytes[end] == '\\') ? 2 : 1;
			}
			passing = (end - from > LARGE) ? (long) factor * (end - from) : 0;
		}
		this.allocating.accept(passing);
		byte[] string = decoder.get();
		this.allocating.accept(-passing);
		return string;
	}

	/** Returns a name or another short string at the parser. */
	String text(JsonParser json, String what) {
		if (json.currentToken() != JsonToken.VALUE_STRING) {
			throw new InvalidInputException(what + " is not a string.", "Put it in quotes.");
		}
		return new String(bytes(json), StandardCharsets.UTF_8);
	}

	/**
	 * Returns the value at the parser as a body of its own. In UTF-8 that is a range of
	 * these bytes.
	 */
	JsonBody part(JsonParser json) {
		int from = (int) json.currentTokenLocation().getByteOffset();
		if (from < 0 || !json.currentToken().isStructStart()) {
			this.allocating.accept(5L * this.length);
			return with(copy(json), this.allocating);
		}
		json.skipChildren();
		int to = (int) json.currentTokenLocation().getByteOffset() + 1;
		this.allocating.accept((long) to - from);
		return with(Arrays.copyOfRange(this.bytes, from, to), this.allocating);
	}

	/**
	 * Tries a reading whose result may be thrown away, and then gives back what it was
	 * charged.
	 */
	<T> @Nullable T attempt(Function<JsonBody, @Nullable T> reading) {
		AtomicLong charged = new AtomicLong();
		T result = null;
		try {
			result = reading.apply(new JsonBody(this.bytes, this.length, this.limits, size -> {
				this.allocating.accept(size);
				charged.addAndGet(size);
			}, this.missing));
			return result;
		}
		finally {
			if (result == null) {
				this.allocating.accept(-charged.get());
			}
		}
	}

	private JsonBody with(byte[] other, LongConsumer charge) {
		return new JsonBody(other, other.length, this.limits, charge, this.missing);
	}

	<T> T readLine(String usage, Function<JsonParser, T> reader) {
		return parse(this.limits.lines, markLength(this.bytes, this.length), usage, reader);
	}

	private <T extends @Nullable Object> T parse(JsonFactory factory, int from, String usage,
			Function<JsonParser, T> reader) {
		byte[] respelt = NonFiniteNumbers.respell(this.bytes, this.length, this.allocating);
		if (respelt != null) {
			this.bytes = respelt;
			this.length = respelt.length;
		}
		try (JsonParser json = factory.createParser(ObjectReadContext.empty(), this.bytes, from, this.length - from)) {
			json.nextToken();
			return reader.apply(json);
		}
		catch (JacksonException malformed) {
			TokenStreamLocation at = Objects.requireNonNullElse(malformed.getLocation(), TokenStreamLocation.NA);
			String reason = JsonErrors.reason(malformed);
			if (malformed instanceof StreamConstraintsException) {
				throw new InvalidInputException("The JSON is past a limit: " + reason + ".",
						"See tensorflux.web.max-nesting and max-number-length.");
			}
			throw new InvalidInputException("This is not valid JSON" + ((at.getLineNr() > 0)
					? " at " + (factory.equals(this.limits.lines) ? "" : "line " + at.getLineNr() + ", ") + "column "
							+ at.getColumnNr()
					: "") + ": " + reason + ".", usage);
		}
	}

	/** A value in a tree that writes itself. */
	@FunctionalInterface
	public interface Part {

		void write(JsonGenerator json);

	}

}
