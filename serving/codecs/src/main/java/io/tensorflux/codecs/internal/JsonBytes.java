package io.tensorflux.codecs.internal;

import java.io.ByteArrayOutputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.MalformedInputException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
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

	private static final String ROW_USAGE = "Send one row of JSON in UTF-8, as it would stand in instances.";

	private static final byte[] REST_OF_INFINITY = "inity".getBytes(StandardCharsets.US_ASCII);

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
		return new PredictReader(signatures).read(this);
	}

	@Override
	public PredictJson.Request readExamples() {
		return readObject(ExamplesReader.USAGE, new ExamplesReader(this)::request);
	}

	@Override
	public Tensors readReply(List<TensorSpec> outputs) {
		String usage = "Write {\"predictions\": [row, ...]} or {\"outputs\": tensors}.";
		Set<String> ragged = outputs.stream()
			.filter(output -> output.shape().numDimensions() > 1 && output.shape().tail().hasUnknownDimension())
			.map(TensorSpec::name)
			.collect(Collectors.toSet());
		List<Tensors> found = new ArrayList<>();
		return readObject(usage, json -> {
			JsonBody.properties(json, key -> {
				if (key.equals("predictions") || key.equals("outputs")) {
					InputsReader reader = new InputsReader(this, "output", new InputSpecs(outputs, Set.of(), ragged));
					found.add(key.equals("outputs") ? reader.columns(json) : reader.rows(json));
				}
			});
			return found.stream()
				.findFirst()
				.orElseThrow(() -> new InvalidInputException("The response has no tensors.", usage));
		});
	}

	@Override
	public Tensors readRow(InputSpecs inputs) {
		Tensors plain = attempt(tried -> FloatArrays.row(tried, inputs.specs()));
		Tensors batch = (plain != null) ? plain : parse(true, ROW_USAGE, json -> {
			if (json.currentToken() == null) {
				throw new InvalidInputException("The row is empty.", ROW_USAGE);
			}
			Tensors row = new InputsReader(this, "input", inputs).row(json);
			if (json.nextToken() != null) {
				throw new InvalidInputException("There is more after the row.", ROW_USAGE);
			}
			return row;
		});
		for (TensorSpec input : inputs.specs()) {
			int rank = input.shape().numDimensions();
			boolean hasNoRows = rank == 0 || (rank > 0 && input.shape().get(0) > 1);
			if (hasNoRows && batch.names().contains(input.name()) && batch.get(input.name()).rank() > rank) {
				batch = batch.with(input.name(), batch.get(input.name()).row(0));
			}
		}
		return batch;
	}

	@Override
	public String toText() throws CharacterCodingException {
		ByteString text = UnsafeByteOperations.unsafeWrap(this.bytes, 0, this.length);
		if (!text.isValidUtf8()) {
			throw new MalformedInputException(1);
		}
		return text.toStringUtf8();
	}

	@Override
	public Tensor tensor(JsonParser json, TensorSpec input) {
		return new TensorReader(this, "input", input, false).readWhole(json).toTensor();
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

	/** Runs a reader, and gives its memory back if it returns null or throws. */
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
	private <T extends @Nullable Object> T parse(boolean isLine, String usage, Function<JsonParser, T> reader) {
		respell();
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

	/** Rewrites Inf, -Inf and -NaN, which TF Serving reads and Jackson cannot. */
	private void respell() {
		byte[] json = this.bytes;
		ByteArrayOutputStream respelt = null;
		int copied = 0;
		boolean quoted = false;
		for (int at = 0, end = this.length; at + 2 < end; at++) {
			byte next = json[at];
			if (next == '"') {
				quoted = !quoted;
			}
			else if (quoted) {
				at += (next == '\\') ? 1 : 0;
			}
			else if (next == 'I' || next == 'N') {
				boolean shortInfinity = next == 'I' && json[at + 1] == 'n' && json[at + 2] == 'f'
						&& (at + 3 == end || json[at + 3] != 'i');
				if (shortInfinity || (next == 'N' && at > 0 && json[at - 1] == '-')) {
					this.allocating.accept((respelt == null) ? 3L * end : 3L * REST_OF_INFINITY.length);
					respelt = (respelt != null) ? respelt : new ByteArrayOutputStream(end);
					respelt.write(json, copied, (shortInfinity ? at + 3 : at - 1) - copied);
					respelt.write(REST_OF_INFINITY, 0, shortInfinity ? REST_OF_INFINITY.length : 0);
					copied = shortInfinity ? at + 3 : at;
				}
			}
		}
		if (respelt != null) {
			respelt.write(json, copied, this.length - copied);
			this.bytes = respelt.toByteArray();
			this.length = this.bytes.length;
		}
	}

}
