package io.tensorflux.codecs.internal;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongConsumer;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.io.NumberInput;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.codecs.spi.ElementBuffer;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.internal.support.ErrorText;

/** An {@link ElementBuffer} that checks each value against its type as it is added. */
public final class CheckedElements implements ElementBuffer {

	/** A larger whole number that was held as a double may have lost digits. */
	private static final BigDecimal EXACT_IN_A_DOUBLE = BigDecimal.valueOf(1L << 53);

	private static final BigDecimal EXACT_IN_A_FLOAT = BigDecimal.valueOf(1L << 24);

	private static final int DIGITS_IN_ANY_LONG = 18;

	private static final int FIRST_CAPACITY = 128;

	private final DType type;

	/** The type in which numbers are kept. Floats of 16 bits are rounded at the end. */
	private final DType stored;

	private final Missing missing;

	private final LongConsumer allocating;

	private final List<byte[]> strings = new ArrayList<>();

	private ByteBuffer numbers = ByteBuffer.allocate(FIRST_CAPACITY).order(ByteOrder.LITTLE_ENDIAN);

	public CheckedElements(DType type, Missing missing, LongConsumer allocating) {
		this.type = type;
		this.stored = (type == DType.FLOAT16 || type == DType.BFLOAT16) ? DType.FLOAT64 : type;
		this.missing = missing;
		this.allocating = allocating;
	}

	public static Number parse(String text, DType type) {
		if (type.isFloating()) {
			Number value = (type == DType.FLOAT32) ? (Number) NumberInput.parseFloat(text, true)
					: (Number) NumberInput.parseDouble(text, true);
			if (Double.isInfinite(value.doubleValue()) && !isWord(text)) {
				throw outOfRange(text, type);
			}
			return value;
		}
		if (isWord(text)) {
			return Double.parseDouble(text);
		}
		if (text.indexOf('.') < 0 && text.indexOf('e') < 0 && text.indexOf('E') < 0) {
			return (text.length() <= DIGITS_IN_ANY_LONG) ? (Number) Long.parseLong(text) : new BigInteger(text);
		}
		// A point or an exponent suggests that the sender held the number as a double.
		BigDecimal value = new BigDecimal(text);
		if (value.abs().compareTo(EXACT_IN_A_DOUBLE) > 0) {
			throw mayBeRounded(text);
		}
		return value;
	}

	@Override
	public int size() {
		return (this.type == DType.STRING) ? this.strings.size() : this.numbers.position() / this.stored.byteSize();
	}

	@Override
	public void keep(int count) {
		if (this.type == DType.STRING) {
			this.strings.subList(count, this.strings.size()).clear();
		}
		this.numbers.position(count * this.stored.byteSize());
	}

	@Override
	public void add(@Nullable Object value) {
		if (value instanceof Number number) {
			addNumber(number);
		}
		else if (value == null) {
			if (!this.missing.fills(this.type)) {
				throw this.missing.refusal(this.type, "The value is missing.");
			}
			addReal(Double.NaN);
		}
		else if (this.type == DType.BOOL && value instanceof Boolean truth) {
			addInteger(truth ? 1 : 0);
		}
		else if (this.type == DType.STRING && value instanceof String text) {
			// Java would write a question mark for half of a surrogate pair.
			if (text.codePoints()
				.anyMatch(point -> point >= Character.MIN_SURROGATE && point <= Character.MAX_SURROGATE)) {
				throw new InvalidInputException("A text holds half of a surrogate pair, which is no character.",
						"Cut texts only between characters.");
			}
			this.strings.add(text.getBytes(StandardCharsets.UTF_8));
		}
		else if (this.type == DType.STRING && value instanceof byte[] bytes) {
			this.strings.add(bytes);
		}
		else {
			throw wrongKind((value instanceof byte[]) ? "binary data" : value);
		}
	}

	@Override
	public void addAll(Tensor values) {
		DType given = values.type();
		if (given == DType.STRING) {
			Arrays.stream(values.toByteStrings()).forEach(this::add);
		}
		else if (given == this.type && given == this.stored) {
			ByteBuffer bytes = values.toBuffer();
			makeRoom(bytes.remaining());
			this.numbers.put(bytes);
		}
		else if (given == DType.FLOAT64) {
			Arrays.stream(values.toDoubleArray()).forEach(this.type.isFloating() ? this::addReal : this::addNumber);
		}
		else if (given.isFloating()) {
			for (float value : values.toFloatArray()) {
				addNumber(value);
			}
		}
		else if (given.isInteger()) {
			for (long value : values.toLongArray()) {
				addNumber((given == DType.UINT64 && value < 0) ? new BigInteger(Long.toUnsignedString(value))
						: (Number) value);
			}
		}
		else {
			throw wrongKind(given);
		}
	}

	@Override
	public Tensor slice(int from, int to, long[] shape) {
		if (this.type == DType.STRING) {
			return Tensor.ofByteStrings(this.strings.subList(from, to).toArray(byte[][]::new)).reshape(shape);
		}
		int width = this.stored.byteSize();
		return Tensor.of(this.stored, this.numbers.slice(from * width, (to - from) * width), shape).cast(this.type);
	}

	private void addNumber(Number number) {
		if (this.type.isFloating()) {
			double value = (this.type == DType.FLOAT32) ? number.floatValue() : number.doubleValue();
			// An infinity is an overflow unless the caller gave an infinite one.
			if (Double.isInfinite(value) && !((number instanceof Double || number instanceof Float)
					&& Double.isInfinite(number.doubleValue()))) {
				throw outOfRange(number, this.type);
			}
			addReal(value);
		}
		else if (!this.type.isInteger() && this.type != DType.BOOL) {
			throw wrongKind(number);
		}
		else if (number instanceof Long || number instanceof Integer || number instanceof Short
				|| number instanceof Byte) {
			addInteger(number.longValue());
		}
		else {
			addWhole(number);
		}
	}

	private void addReal(double value) {
		double roundsToInfinity = switch (this.type) {
			case FLOAT16 -> 0x1.ffep15;
			case BFLOAT16 -> 0x1.ffp127;
			case FLOAT32 -> 0x1.ffffffp127;
			default -> Double.POSITIVE_INFINITY;
		};
		if (Math.abs(value) >= roundsToInfinity && Double.isFinite(value)) {
			throw outOfRange(value, this.type);
		}
		makeRoom(Double.BYTES);
		if (this.stored == DType.FLOAT32) {
			this.numbers.putFloat((float) value);
		}
		else {
			this.numbers.putDouble(value);
		}
	}

	private void addWhole(Number number) {
		double size = Math.abs(number.doubleValue());
		if (Double.isNaN(size)) {
			throw misfit(number, "is not a whole number");
		}
		if (size > 0x1p64) {
			throw outOfRange(number, this.type);
		}
		boolean wasRounded = number instanceof Double || number instanceof Float;
		BigDecimal exact = (wasRounded ? new BigDecimal(number.doubleValue()) : new BigDecimal(number.toString()))
			.stripTrailingZeros();
		if (wasRounded && exact.abs().compareTo((number instanceof Float) ? EXACT_IN_A_FLOAT : EXACT_IN_A_DOUBLE) > 0) {
			throw mayBeRounded(number);
		}
		if (exact.scale() > 0) {
			throw misfit(number, "is not a whole number");
		}
		BigInteger value = exact.toBigInteger();
		if (value.bitLength() < Long.SIZE) {
			addInteger(value.longValue());
		}
		else if (this.type == DType.UINT64 && value.signum() > 0 && value.bitLength() == Long.SIZE) {
			putBits(value.longValue());
		}
		else {
			throw outOfRange(number, this.type);
		}
	}

	private void addInteger(long value) {
		boolean fits = switch (this.type) {
			case BOOL -> value == 0 || value == 1;
			case UINT64 -> value >= 0;
			case UINT8, UINT16, UINT32 -> value >> (this.type.byteSize() * Byte.SIZE) == 0;
			default -> value >> (this.type.byteSize() * Byte.SIZE - 1) == value >> (Long.SIZE - 1);
		};
		if (!fits) {
			throw (this.type == DType.BOOL) ? wrongKind(value) : outOfRange(value, this.type);
		}
		putBits(value);
	}

	/**
	 * Writes all eight bytes, but advances only by the type's width. In little-endian
	 * order the low bytes come first, and the next element overwrites the rest.
	 */
	private void putBits(long value) {
		makeRoom(Long.BYTES);
		int at = this.numbers.position();
		this.numbers.putLong(at, value).position(at + this.type.byteSize());
	}

	private void makeRoom(int bytes) {
		if (this.numbers.remaining() < bytes) {
			int capacity = Math.addExact(this.numbers.capacity(), Math.max(this.numbers.capacity(), bytes));
			// Earlier buffers are never refunded, which pays for the final tensor's copy.
			this.allocating.accept(capacity);
			this.numbers = ByteBuffer.allocate(capacity).order(ByteOrder.LITTLE_ENDIAN).put(this.numbers.flip());
		}
	}

	private InvalidInputException wrongKind(Object value) {
		return misfit(value, "is no " + this.type + " value");
	}

	private static InvalidInputException outOfRange(Object value, DType type) {
		return misfit(value, "is out of range for " + type);
	}

	private static InvalidInputException mayBeRounded(Object value) {
		return misfit(value, "is so large that it may have been rounded; give it as an integer");
	}

	private static InvalidInputException misfit(Object value, String problem) {
		return new InvalidInputException("'" + ErrorText.shorten(value.toString()) + "' " + problem + ".", "");
	}

	private static boolean isWord(String text) {
		return text.endsWith("NaN") || text.endsWith("Infinity");
	}

}
