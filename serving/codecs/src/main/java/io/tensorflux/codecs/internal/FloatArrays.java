package io.tensorflux.codecs.internal;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.DoubleStream;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.StreamReadConstraints;

import io.tensorflux.DType;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.codecs.spi.PredictJson;
import io.tensorflux.spi.InputSpecs;

/**
 * Reads the most common body about five times as fast as Jackson: nested arrays of plain
 * numbers, for a single float32 input. For anything else, including mistakes and
 * overflow, it returns null and Jackson takes over. Where it answers, the two agree bit
 * for bit.
 * <p>
 * A request of 784 floats with four decimals takes 6.4 microseconds of CPU time, and 31
 * in a bare loop over Jackson's fast parser.
 */
final class FloatArrays {

	private static final Pattern OPENING = Pattern
		.compile("\\{ ?(?:\"signature_name\": ?\"serving_default\", ?)?\"(instances|inputs)\": ?(?=\\[)");

	private static final int LONGEST_OPENING = 64;

	private static final int LONGEST_SHORT_DECIMAL = " -0.123456,".length();

	/** All powers of ten that a double holds exactly. */
	private static final double[] POWERS_OF_TEN = DoubleStream.iterate(1, power -> power * 10).limit(23).toArray();

	private static final long FULL_MANTISSA = 100_000_000_000_000_000L;

	/** A double's bits beyond a float's, and their value halfway between two floats. */
	private static final long EXTRA_BITS = (1L << 29) - 1;

	private static final long HALFWAY = 1L << 28;

	private final JsonBytes body;

	private final byte[] text;

	private final int maxNumberLength;

	private final long[] dims;

	private float[] values = {};

	private int count;

	private int rank;

	private int at;

	private FloatArrays(JsonBytes body, int start) {
		this.body = body;
		this.text = body.bytes;
		this.at = start;
		StreamReadConstraints limits = body.limits().factory().streamReadConstraints();
		this.maxNumberLength = limits.getMaxNumberLength();
		this.dims = new long[Math.min(body.limits().maxRank(), limits.getMaxNestingDepth() - 1)];
	}

	static PredictJson.@Nullable Request request(JsonBytes body, Function<String, InputSpecs> signatures) {
		Matcher opening = OPENING
			.matcher(new String(body.bytes, 0, Math.min(LONGEST_OPENING, body.length), StandardCharsets.ISO_8859_1));
		if (!opening.lookingAt()) {
			return null;
		}
		Tensors inputs = new FloatArrays(body, opening.end())
			.read(signatures.apply(ModelVersion.DEFAULT_SIGNATURE).specs(), true);
		return (inputs != null)
				? new PredictJson.Request(ModelVersion.DEFAULT_SIGNATURE, inputs, opening.group(1).equals("instances"))
				: null;
	}

	/** Reads a lone row as a batch of one. */
	static @Nullable Tensors row(JsonBytes body, List<TensorSpec> inputs) {
		return new FloatArrays(body, 0).read(inputs, false);
	}

	private @Nullable Tensors read(List<TensorSpec> inputs, boolean request) {
		if (inputs.size() != 1 || inputs.get(0).type() != DType.FLOAT32 || this.dims.length == 0) {
			return null;
		}
		this.dims[0] = request ? 0 : 1;
		if (!take('[') || !array(request ? 0 : 1) || (request && !take('}')) || peek() != 0
				|| this.at < this.body.length) {
			return null;
		}
		this.values = Arrays.copyOf(this.values, this.count);
		return Tensors.of(inputs.get(0).name(), Tensor.of(this.values, Arrays.copyOf(this.dims, this.rank)));
	}

	/** Reads on from just after an opening bracket. */
	private boolean array(int depth) {
		boolean innermost = peek() != '[';
		if (depth >= this.dims.length || (this.rank > 0 && innermost != (this.rank == depth + 1))) {
			return false;
		}
		this.rank = innermost ? depth + 1 : this.rank;
		long length = 0;
		do {
			length += innermost ? shortDecimals() : 0;
			if (!(innermost ? number() : take('[') && array(depth + 1))) {
				return false;
			}
			length++;
		}
		while (take(','));
		boolean even = this.dims[depth] == 0 || this.dims[depth] == length;
		this.dims[depth] = length;
		return even && take(']');
	}

	/**
	 * Reads on while each number is up to seven digits around a point, followed by a
	 * comma, and returns how many there were. Such digits and their power of ten are
	 * exact as floats, so one division rounds rightly.
	 */
	private int shortDecimals() {
		byte[] bytes = this.text;
		float[] read = this.values;
		int last = this.body.length - LONGEST_SHORT_DECIMAL;
		int position = this.at;
		int next = this.count;
		while (position < last && next < read.length && this.maxNumberLength >= 8) {
			int i = position + ((bytes[position] == ' ') ? 1 : 0);
			boolean negative = bytes[i] == '-';
			i += negative ? 1 : 0;
			int mantissa = bytes[i] - '0';
			if (mantissa < 0 || mantissa > 9 || bytes[i + 1] != '.') {
				break;
			}
			i += 2;
			int places = 0;
			for (int digit = bytes[i] - '0'; digit >= 0 && digit <= 9
					&& places < 6; digit = bytes[i + ++places] - '0') {
				mantissa = mantissa * 10 + digit;
			}
			if (places == 0 || bytes[i + places] != ',') {
				break;
			}
			float value = mantissa / (float) POWERS_OF_TEN[places];
			read[next++] = negative ? -value : value;
			position = i + places + 1;
		}
		int found = next - this.count;
		this.at = position;
		this.count = next;
		return found;
	}

	private boolean number() {
		boolean negative = take('-');
		byte[] bytes = this.text;
		int end = this.body.length;
		int start = this.at;
		int i = start;
		int point = -1;
		long mantissa = 0;
		for (; i < end; i++) {
			int digit = bytes[i] - '0';
			if (digit >= 0 && digit <= 9 && mantissa < FULL_MANTISSA) {
				mantissa = mantissa * 10 + digit;
			}
			else if (bytes[i] == '.' && point < 0) {
				point = i;
			}
			else {
				break;
			}
		}
		int wholeDigits = ((point < 0) ? i : point) - start;
		if (wholeDigits == 0 || point == i - 1 || (wholeDigits > 1 && bytes[start] == '0')
				|| (negative && point < 0 && mantissa == 0)) {
			return false;
		}
		int exponent = (point < 0) ? 0 : point + 1 - i;
		this.at = i;
		if (i < end && (bytes[i] | ' ') == 'e') {
			exponent += exponent();
		}
		if (this.at - start > this.maxNumberLength || Math.abs(exponent) > 999) {
			return false;
		}
		float value = round(mantissa, exponent, start);
		add(negative ? -value : value);
		return Float.isFinite(value);
	}

	/** Reads up to two digits. Without any, it returns an exponent that is refused. */
	private int exponent() {
		int sign = (++this.at < this.body.length) ? this.text[this.at] : 0;
		this.at += (sign == '-' || sign == '+') ? 1 : 0;
		int first = this.at;
		int value = 0;
		for (; this.at < Math.min(first + 2, this.body.length) && this.text[this.at] >= '0'
				&& this.text[this.at] <= '9'; this.at++) {
			value = value * 10 + this.text[this.at] - '0';
		}
		return (this.at == first) ? Integer.MAX_VALUE / 2 : ((sign == '-') ? -value : value);
	}

	/**
	 * The double is off by at most two of its last bits. That changes the nearest float
	 * only right beside a halfway point, where the JDK decides.
	 */
	private float round(long mantissa, int exponent, int start) {
		if (Math.abs(exponent) < POWERS_OF_TEN.length) {
			double value = (exponent < 0) ? mantissa / POWERS_OF_TEN[-exponent] : mantissa * POWERS_OF_TEN[exponent];
			if (Math.abs((Double.doubleToRawLongBits(value) & EXTRA_BITS) - HALFWAY) > 4) {
				return (float) value;
			}
		}
		return Float.parseFloat(new String(this.text, start, this.at - start, StandardCharsets.ISO_8859_1));
	}

	private void add(float value) {
		if (this.count == this.values.length) {
			// A number takes at least two bytes.
			int capacity = (int) Math.min(Math.max(1024, 2L * this.count),
					this.count + 1 + (this.body.length - this.at) / 2L);
			this.body.allocating().accept(2L * Float.BYTES * (capacity - this.count));
			this.values = Arrays.copyOf(this.values, capacity);
		}
		this.values[this.count++] = value;
	}

	private boolean take(char wanted) {
		boolean there = peek() == wanted;
		this.at += there ? 1 : 0;
		return there;
	}

	/** Skips white space, and returns the next byte, or 0 at the end. */
	private int peek() {
		for (; this.at < this.body.length; this.at++) {
			byte next = this.text[this.at];
			if (next > ' ' || (next != ' ' && next != '\n' && next != '\r' && next != '\t')) {
				return next;
			}
		}
		return 0;
	}

}
