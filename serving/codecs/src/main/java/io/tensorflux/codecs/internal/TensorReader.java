package io.tensorflux.codecs.internal;

import java.util.Arrays;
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
import io.tensorflux.codecs.spi.ElementBuffer;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.internal.support.ErrorText;

/** Collects one input, either whole or row after row. The nesting gives the shape. */
class TensorReader {

	/** Tools such as base64(1) wrap their lines, which this allows. */
	private static final Base64Variant BASE64 = Base64Variants.MIME_NO_LINEFEEDS.withPaddingAllowed();

	final JsonBytes body;

	final String role;

	final TensorSpec spec;

	boolean hasValue;

	/** The index of the last row that was read, or -1. */
	int lastRow = -1;

	/** Whether the JSON is in TF Serving's form, which alone has b64 values. */
	private final boolean isTfServing;

	private final DType type;

	/** The length of each axis, or -1 until its first array has ended. */
	private final long[] dims;

	private final ElementBuffer elements;

	private int rank = -1;

	TensorReader(JsonBytes body, String role, TensorSpec spec, boolean isTfServing) {
		this.body = body;
		this.role = role;
		this.spec = spec;
		this.isTfServing = isTfServing;
		this.dims = new long[body.limits().maxRank() + 1];
		this.type = Objects.requireNonNull(spec.type());
		this.elements = ElementBuffer.of(this.type, body.missing, body.allocating());
		Arrays.fill(this.dims, -1);
	}

	TensorReader readWhole(JsonParser json) {
		if (this.hasValue) {
			throw mistake("is given twice");
		}
		this.hasValue = true;
		read(json, 0);
		return this;
	}

	void readRow(JsonParser json, int index) {
		if (this.lastRow >= index) {
			throw mistake("is given twice");
		}
		this.hasValue = true;
		this.lastRow = index;
		read(json, 1);
	}

	Tensor toTensor() {
		if (this.lastRow >= 0) {
			this.dims[0] = this.lastRow + 1L;
		}
		return this.elements.toTensor(Arrays.copyOf(this.dims, this.rank));
	}

	/** Reads the value at the parser, which lies that many axes deep in the tensor. */
	void read(JsonParser json, int depth) {
		if (json.currentToken() != JsonToken.START_ARRAY) {
			settleRank(depth);
			element(json);
			return;
		}
		if (depth >= this.body.limits().maxRank()) {
			throw mistake("has more than " + this.body.limits().maxRank()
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
		if (token.isNumeric() ? this.type.isFloating() || this.type.isInteger()
				: token == JsonToken.VALUE_NULL || (token.isBoolean() && this.type == DType.BOOL)) {
			try {
				this.elements.add(token.isNumeric() ? number(json, this.type)
						: (token.isBoolean() ? (Object) json.getBooleanValue() : null));
			}
			catch (InvalidInputException unfit) {
				throw new InvalidInputException(where() + " expects " + this.type + " values. " + unfit.problem(),
						unfit.fix());
			}
		}
		else if (this.type == DType.STRING && token == JsonToken.VALUE_STRING) {
			add(this.body.bytes(json));
		}
		else if (this.type == DType.STRING && this.isTfServing
				&& (token == JsonToken.START_OBJECT || token == JsonToken.PROPERTY_NAME)) {
			add(base64(this.body, json, this::mistake));
		}
		else {
			throw mistake("expects " + this.type + " values, but got " + describe(json));
		}
	}

	private void add(byte[] string) {
		this.body.allocating().accept(JsonBody.STRING_OVERHEAD + 2L * string.length);
		this.elements.add(string);
	}

	/** Returns the number at the parser, for an element of that type. */
	static Number number(JsonParser json, DType type) {
		if (json.currentToken() == JsonToken.VALUE_NUMBER_INT) {
			return json.getNumberValue();
		}
		try {
			return ElementBuffer.parse(json.getString(), type);
		}
		catch (NumberFormatException hugeExponent) {
			throw new InvalidInputException("'" + describe(json) + "' has too large an exponent.", "");
		}
	}

	/** The caller may have read as far as the object's first key. */
	static byte[] base64(JsonBytes body, JsonParser json, Function<String, InvalidInputException> mistake) {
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

	InvalidInputException mistake(String problem) {
		return new InvalidInputException(where() + " " + problem + ".", "");
	}

	private String where() {
		return "The %s '%s'%s".formatted(this.role, this.spec.name(),
				(this.lastRow >= 0) ? " in row " + this.lastRow : "");
	}

	private static String describe(JsonParser json) {
		return switch (json.currentToken()) {
			case VALUE_STRING -> "a quoted string";
			case START_OBJECT, PROPERTY_NAME -> "an object";
			default -> ErrorText.shorten(json.getString());
		};
	}

}
