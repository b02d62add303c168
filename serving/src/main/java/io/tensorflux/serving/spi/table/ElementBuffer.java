package io.tensorflux.serving.spi.table;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.serving.internal.IntegerElements;
import io.tensorflux.spi.ErrorText;

/**
 * The elements of one input, gathered from cells. No value is changed to fit, beyond the
 * rounding of floats.
 */
final class ElementBuffer {

	/** A larger whole number that was held as a float has lost digits. */
	private static final double EXACT_IN_A_DOUBLE = 0x1p53;

	private static final double EXACT_IN_A_FLOAT = 0x1p24;

	private final DType type;

	/** The type in which the numbers are kept. Floats of 16 bits are cast at the end. */
	private final DType stored;

	private final List<byte[]> strings = new ArrayList<>();

	private ByteBuffer numbers = ByteBuffer.allocate(1024).order(ByteOrder.LITTLE_ENDIAN);

	ElementBuffer(DType type) {
		this.type = type;
		this.stored = (type == DType.FLOAT16 || type == DType.BFLOAT16) ? DType.FLOAT32 : type;
	}

	int size() {
		return (this.type == DType.STRING) ? this.strings.size() : this.numbers.position() / this.stored.byteSize();
	}

	/** Forgets all but that many. */
	void keep(int count) {
		if (this.type == DType.STRING) {
			this.strings.subList(count, this.strings.size()).clear();
		}
		this.numbers.position(count * this.stored.byteSize());
	}

	void add(Object value) {
		makeRoom(Long.BYTES);
		if (this.type == DType.FLOAT32 && value instanceof Float number) {
			this.numbers.putFloat(number);
		}
		else if (this.type == DType.INT64 && value instanceof Long number) {
			this.numbers.putLong(number);
		}
		else if (this.type.isFloating() && value instanceof Number number) {
			addFloating(number);
		}
		else if (this.type.isInteger() && value instanceof Number number) {
			addInteger(number);
		}
		else if (this.type == DType.BOOL && value instanceof Boolean truth) {
			this.numbers.put((byte) (truth ? 1 : 0));
		}
		else if (this.type == DType.BOOL && value instanceof Number number
				&& (number.doubleValue() == 0 || number.doubleValue() == 1)) {
			this.numbers.put(number.byteValue());
		}
		else if (this.type == DType.STRING && value instanceof String text) {
			this.strings.add(text.getBytes(StandardCharsets.UTF_8));
		}
		else if (this.type == DType.STRING && value instanceof byte[] bytes) {
			this.strings.add(bytes);
		}
		else {
			throw misfit((value instanceof byte[]) ? "binary data" : value, "is no " + this.type + " value");
		}
	}

	void addAll(Tensor numeric) {
		ByteBuffer bytes = numeric.cast(this.stored).toBuffer();
		makeRoom(bytes.remaining());
		this.numbers.put(bytes);
	}

	Tensor toTensor(int from, int to, long[] shape) {
		if (this.type == DType.STRING) {
			return Tensor.ofByteStrings(this.strings.subList(from, to).toArray(byte[][]::new)).reshape(shape);
		}
		int width = this.stored.byteSize();
		return Tensor
			.of(this.stored, this.numbers.slice(from * width, (to - from) * width).order(ByteOrder.LITTLE_ENDIAN),
					shape)
			.cast(this.type);
	}

	private void addFloating(Number number) {
		if (this.type == DType.FLOAT64) {
			this.numbers.putDouble(number.doubleValue());
			return;
		}
		float value = number.floatValue();
		if ((Float.isInfinite(value) || (this.type == DType.FLOAT16 && Math.abs(value) >= 65_520))
				&& Double.isFinite(number.doubleValue())) {
			throw misfit(number, "is out of range for " + this.type);
		}
		this.numbers.putFloat(value);
	}

	private void addInteger(Number number) {
		boolean isPlain = number instanceof Long || number instanceof Integer || number instanceof Short
				|| number instanceof Byte;
		boolean fits = isPlain ? IntegerElements.add(this.numbers, this.type, number.longValue())
				: IntegerElements.add(this.numbers, this.type, whole(number));
		if (!fits) {
			throw misfit(number, "is out of range for " + this.type);
		}
	}

	private BigInteger whole(Number number) {
		double size = Math.abs(number.doubleValue());
		if (!(size <= 0x1p64)) {
			throw misfit(number, "is out of range for " + this.type);
		}
		if ((number instanceof Double && size > EXACT_IN_A_DOUBLE)
				|| (number instanceof Float && size > EXACT_IN_A_FLOAT)) {
			throw misfit(number, "is so large that it may have been rounded; store it as an integer");
		}
		BigDecimal exact = new BigDecimal(number.toString()).stripTrailingZeros();
		if (exact.scale() > 0) {
			throw misfit(number, "is not a whole number");
		}
		return exact.toBigInteger();
	}

	private void makeRoom(int bytes) {
		if (this.numbers.remaining() < bytes) {
			this.numbers = ByteBuffer
				.allocate(Math.addExact(this.numbers.capacity(), Math.max(this.numbers.capacity(), bytes)))
				.order(ByteOrder.LITTLE_ENDIAN)
				.put(this.numbers.flip());
		}
	}

	private static InvalidInputException misfit(Object value, String problem) {
		return new InvalidInputException("'" + ErrorText.shorten(value.toString()) + "' " + problem + ".", "");
	}

}
