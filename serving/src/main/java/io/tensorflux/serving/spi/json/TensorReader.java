package io.tensorflux.serving.spi.json;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;

import tools.jackson.core.Base64Variant;
import tools.jackson.core.Base64Variants;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.serving.internal.IntegerElements;
import io.tensorflux.spi.ErrorText;

/**
 * Collects a rectangular input. The nesting gives the shape, and no value is changed to
 * fit its type.
 */
final class TensorReader implements ValueReader {

	/** What a string costs on the heap beside its bytes, over all its copies. */
	static final int STRING_OVERHEAD = 64;

	/** Tools such as base64(1) wrap their lines, which this allows. */
	private static final Base64Variant BASE64 = Base64Variants.MIME_NO_LINEFEEDS.withPaddingAllowed();

	/**
	 * Whoever wrote a larger number with a point held it as a float, which has lost
	 * digits.
	 */
	private static final BigDecimal EXACT_IN_A_DOUBLE = BigDecimal.valueOf(1L << 53);

	private final JsonBody body;

	private final String subject;

	private final boolean takesBase64;

	private final DType type;

	/** The length of each axis, or -1 until its first array has ended. */
	private final long[] dims;

	private final List<byte[]> strings = new ArrayList<>();

	private ByteBuffer numbers = ByteBuffer.allocate(256).order(ByteOrder.LITTLE_ENDIAN);

	private int rank = -1;

	private int rows = -1;

	TensorReader(JsonBody body, String role, TensorSpec spec, boolean takesBase64) {
		this.body = body;
		this.subject = "The " + role + " '" + spec.name() + "'";
		this.takesBase64 = takesBase64;
		this.dims = new long[body.limits.maxRank + 1];
		this.type = Objects.requireNonNull(spec.type());
		Arrays.fill(this.dims, -1);
	}

	@Override
	public void readWhole(JsonParser json) {
		if (this.rank >= 0) {
			throw mistake("is given twice");
		}
		read(json, 0);
	}

	@Override
	public void readRow(JsonParser json, int index) {
		if (this.rows >= index) {
			throw mistake("is given twice");
		}
		this.rows = index;
		this.dims[0] = index + 1L;
		read(json, 1);
	}

	@Override
	public boolean hasValue() {
		return this.rank >= 0;
	}

	@Override
	public boolean hasRow(int index) {
		return this.rows == index;
	}

	@Override
	public Tensor toTensor() {
		long[] shape = Arrays.copyOf(this.dims, this.rank);
		if (this.type == DType.STRING) {
			return Tensor.ofByteStrings(this.strings.toArray(byte[][]::new)).reshape(shape);
		}
		return Tensor.of(isShortFloat() ? DType.FLOAT32 : this.type, this.numbers.flip(), shape).cast(this.type);
	}

	private void read(JsonParser json, int depth) {
		if (json.currentToken() != JsonToken.START_ARRAY) {
			settleRank(depth);
			element(json);
			return;
		}
		if (depth >= this.body.limits.maxRank) {
			throw mistake("has more than " + this.body.limits.maxRank
					+ " dimensions, which is the limit (tensorflux.web.max-rank)");
		}
		long length = 0;
		for (; json.nextToken() != JsonToken.END_ARRAY; length++) {
			read(json, depth + 1);
		}
		if (this.dims[depth] >= 0 && this.dims[depth] != length) {
			throw mistake(
					"is ragged: an array has " + length + " elements, where earlier ones have " + this.dims[depth]);
		}
		if (length == 0) {
			settleRank(depth + 1);
		}
		this.dims[depth] = length;
	}

	private void settleRank(int found) {
		if (this.rank >= 0 && this.rank != found) {
			throw mistake("is ragged: its values are nested to different depths");
		}
		this.rank = found;
	}

	private void element(JsonParser json) {
		JsonToken token = json.currentToken();
		if (this.numbers.remaining() < Long.BYTES) {
			// Summed over all doublings, this covers the tensor's own copy too.
			this.body.allocating.accept(this.numbers.capacity() * 2L);
			this.numbers = ByteBuffer.allocate(Math.multiplyExact(this.numbers.capacity(), 2))
				.order(ByteOrder.LITTLE_ENDIAN)
				.put(this.numbers.flip());
		}
		if (this.type == DType.FLOAT64 && token.isNumeric()) {
			this.numbers.putDouble(json.getDoubleValue());
		}
		else if (this.type.isFloating() && token.isNumeric()) {
			this.numbers.putFloat(json.getFloatValue());
		}
		else if (this.type.isInteger() && token == JsonToken.VALUE_NUMBER_INT) {
			integer(json);
		}
		else if (this.type.isInteger() && token == JsonToken.VALUE_NUMBER_FLOAT && this.body.limits.lenient) {
			requireInRange(json, IntegerElements.add(this.numbers, this.type, wholeNumber(json)));
		}
		else if (this.type == DType.BOOL && token.isBoolean()) {
			this.numbers.put((byte) ((token == JsonToken.VALUE_TRUE) ? 1 : 0));
		}
		else if (this.type == DType.STRING && token == JsonToken.VALUE_STRING) {
			add(this.body.bytes(json));
		}
		else if (this.type == DType.STRING && this.takesBase64
				&& (token == JsonToken.START_OBJECT || token == JsonToken.PROPERTY_NAME)) {
			add(base64(this.body, json, this::mistake));
		}
		else {
			throw mistake("expects " + this.type + " values, but got " + describe(json));
		}
	}

	private void add(byte[] string) {
		this.body.allocating.accept(STRING_OVERHEAD + 2L * string.length);
		this.strings.add(string);
	}

	/**
	 * pandas writes a column of integers as {@code 400.0} once it has held a missing
	 * value.
	 */
	private long wholeNumber(JsonParser json) {
		BigDecimal value = json.isNaN() ? null : json.getDecimalValue().stripTrailingZeros();
		if (value == null || value.scale() > 0) {
			throw mistake("expects " + this.type + " values, but got " + describe(json));
		}
		if (value.abs().compareTo(EXACT_IN_A_DOUBLE) > 0) {
			throw mistake("expects " + this.type + " values, but " + describe(json)
					+ " is so large that it may have been rounded; write it without a point");
		}
		return value.longValueExact();
	}

	private void integer(JsonParser json) {
		requireInRange(json,
				(json.getNumberType() == JsonParser.NumberType.BIG_INTEGER)
						? IntegerElements.add(this.numbers, this.type, json.getBigIntegerValue())
						: IntegerElements.add(this.numbers, this.type, json.getLongValue()));
	}

	private void requireInRange(JsonParser json, boolean fits) {
		if (!fits) {
			throw mistake("expects " + this.type + " values, but " + describe(json) + " is out of range");
		}
	}

	/** The caller may have read as far as the object's first key. */
	static byte[] base64(JsonBody body, JsonParser json, Function<String, InvalidInputException> mistake) {
		String key = (json.currentToken() == JsonToken.PROPERTY_NAME) ? json.currentName() : json.nextName();
		byte[] bytes;
		try {
			bytes = ("b64".equals(key) && json.nextToken() == JsonToken.VALUE_STRING)
					? body.decode(json, 2, () -> json.getBinaryValue(BASE64)) : null;
		}
		catch (JacksonException invalid) {
			throw mistake.apply("has a b64 value that is not standard base64");
		}
		if (bytes == null || json.nextToken() != JsonToken.END_OBJECT) {
			throw mistake.apply("expects string values, but got an object other than {\"b64\": \"...\"}");
		}
		return bytes;
	}

	private boolean isShortFloat() {
		return this.type.isFloating() && this.type.byteSize() == 2;
	}

	private static String describe(JsonParser json) {
		return switch (json.currentToken()) {
			case VALUE_STRING -> "a quoted string";
			case START_OBJECT, PROPERTY_NAME -> "an object";
			default -> ErrorText.shorten(json.getString());
		};
	}

	private InvalidInputException mistake(String problem) {
		return new InvalidInputException(
				this.subject + ((this.rows >= 0) ? " in row " + this.rows : "") + " " + problem + ".", "");
	}

}
