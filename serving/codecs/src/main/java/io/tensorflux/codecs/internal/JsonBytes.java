package io.tensorflux.codecs.internal;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.exc.StreamConstraintsException;

import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.codecs.spi.JsonLimits;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.codecs.spi.PredictJson;
import io.tensorflux.spi.InputSpecs;

/** A {@link JsonBody} in a byte array, which charges for memory before it allocates. */
public final class JsonBytes implements JsonBody {

	private static final int LARGE = 1 << 20;

	final Missing missing;

	byte[] bytes;

	int length;

	private final JsonLimits limits;

	private final LongConsumer allocating;

	public JsonBytes(byte[] bytes, int length, JsonLimits limits, LongConsumer allocating, Missing missing) {
		this.bytes = bytes;
		this.length = length;
		this.limits = limits;
		this.allocating = allocating;
		this.missing = missing;
	}

	@Override
	public JsonLimits limits() {
		return this.limits;
	}

	@Override
	public LongConsumer allocating() {
		return this.allocating;
	}

	@Override
	public JsonBody withMissing(Missing meaning) {
		return new JsonBytes(this.bytes, this.length, this.limits, this.allocating, meaning);
	}

	@Override
	public <T extends @Nullable Object> T read(String usage, Function<JsonParser, T> reader) {
		return parse(false, usage, reader);
	}

	@Override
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

	@Override
	public PredictJson.Request readPredict(Function<String, InputSpecs> signatures) {
		return PredictReader.request(this, signatures);
	}

	@Override
	public PredictJson.Request readExamples() {
		return ExamplesReader.read(this);
	}

	@Override
	public Tensors readReply(List<TensorSpec> outputs) {
		return PredictReader.reply(this, outputs);
	}

	@Override
	public Tensors readRow(InputSpecs inputs) {
		return PredictReader.row(this, inputs);
	}

	@Override
	public Tensor tensor(JsonParser json, TensorSpec input) {
		TensorReader reader = new TensorReader(this, "input", input, false);
		reader.readWhole(json);
		return reader.toTensor();
	}

	@Override
	public String text(JsonParser json, String what) {
		if (json.currentToken() != JsonToken.VALUE_STRING) {
			throw new InvalidInputException(what + " is not a string.", "Put it in quotes.");
		}
		return new String(bytes(json), StandardCharsets.UTF_8);
	}

	@Override
	public JsonBody part(JsonParser json) {
		int from = (int) json.currentTokenLocation().getByteOffset();
		byte[] part;
		// Jackson knows byte offsets only in UTF-8.
		if (from >= 0 && json.currentToken().isStructStart()) {
			int to = (int) json.skipChildren().currentTokenLocation().getByteOffset() + 1;
			this.allocating.accept((long) to - from);
			part = Arrays.copyOfRange(this.bytes, from, to);
		}
		else {
			this.allocating.accept(5L * this.length);
			part = copy(json);
		}
		return new JsonBytes(part, part.length, this.limits, this.allocating, this.missing);
	}

	/** Copies the value at the parser, with each number spelt as it was. */
	private static byte[] copy(JsonParser json) {
		return JsonBody.toBytes(target -> {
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

	/** Returns the string at the parser as UTF-8. */
	byte[] bytes(JsonParser json) {
		return decode(json, 5, () -> json.getString().getBytes(StandardCharsets.UTF_8));
	}

	/**
	 * Decodes the string at the parser. That briefly takes {@code factor} times the
	 * string's length, so a large string is measured and charged for first.
	 */
	byte[] decode(JsonParser json, int factor, Supplier<byte[]> decoder) {
		long temporary = 0;
		if (this.length > LARGE) {
			int from = (int) Math.max(0, json.currentTokenLocation().getByteOffset());
			int end = from + 1;
			while (end < this.length && this.bytes[end] != '"') {
				end += (this.bytes[end] == '\\') ? 2 : 1;
			}
			temporary = (end - from > LARGE) ? (long) factor * (end - from) : 0;
		}
		this.allocating.accept(temporary);
		byte[] string = decoder.get();
		this.allocating.accept(-temporary);
		return string;
	}

	/**
	 * Runs a reader that may give up. If it returns null or throws, the memory that it
	 * was charged is given back.
	 */
	<T> @Nullable T attempt(Function<JsonBytes, @Nullable T> reading) {
		AtomicLong charged = new AtomicLong();
		T result = null;
		try {
			result = reading.apply(new JsonBytes(this.bytes, this.length, this.limits, size -> {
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

	/** Runs the reader. Jackson detects the encoding, and skips a byte order mark. */
	<T extends @Nullable Object> T parse(boolean isLine, String usage, Function<JsonParser, T> reader) {
		byte[] respelt = NonFiniteNumbers.respell(this.bytes, this.length, this.allocating);
		if (respelt != null) {
			this.bytes = respelt;
			this.length = respelt.length;
		}
		try (JsonParser json = this.limits.factory()
			.createParser(ObjectReadContext.empty(), this.bytes, 0, this.length)) {
			// Lines are cut as UTF-8, so a piece that looks like UTF-16 could be misread.
			if (isLine && json.currentLocation().getByteOffset() < 0) {
				throw new InvalidInputException("The row is not in UTF-8.", usage);
			}
			json.nextToken();
			return reader.apply(json);
		}
		catch (JacksonException malformed) {
			TokenStreamLocation at = Objects.requireNonNullElse(malformed.getLocation(), TokenStreamLocation.NA);
			String reason = JsonBody.reason(malformed);
			if (malformed instanceof StreamConstraintsException) {
				throw new InvalidInputException("The JSON is past a limit: " + reason + ".",
						"See tensorflux.web.max-nesting and max-number-length.");
			}
			throw new InvalidInputException("This is not valid JSON" + ((at.getLineNr() > 0)
					? " at " + (isLine ? "" : "line " + at.getLineNr() + ", ") + "column " + at.getColumnNr() : "")
					+ ": " + reason + ".", usage);
		}
	}

}
