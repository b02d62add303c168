package io.tensorflux;

import java.nio.ByteBuffer;

/** Reads, writes and converts single real, integer and bool elements. */
final class Elements {

	private static final double TWO_TO_THE_63 = 0x1p63;

	private Elements() {
	}

	/** Fills a new tensor of the same shape with the converted elements. */
	static Tensor cast(Tensor source, Tensor target) {
		DType from = source.type();
		DType to = target.type();
		if (!convertible(from) || !convertible(to)) {
			throw new InvalidInputException("Cannot cast " + source.describe() + " to " + to + ".",
					"Only real numbers, integers and booleans can be cast.");
		}
		ByteBuffer in = source.buffer();
		ByteBuffer out = target.buffer();
		for (int i = 0; i < source.size(); i++) {
			if (to.isFloating()) {
				putReal(to, out, real(from, in, i));
			}
			else if (!putExactly(from, in, to, out, i)) {
				throw new InvalidInputException(
						"Element %s is %s, which %s cannot hold.".formatted(i, text(from, in, i), to),
						"Round or clamp the values first, or pick a wider type.");
			}
		}
		return target;
	}

	static String text(DType type, ByteBuffer in, int index) {
		return switch (type) {
			case FLOAT64 -> Double.toString(in.getDouble(index * 8));
			case FLOAT32, FLOAT16, BFLOAT16 -> Float.toString((float) real(type, in, index));
			case COMPLEX64 -> complex(DType.FLOAT32, in, index);
			case COMPLEX128 -> complex(DType.FLOAT64, in, index);
			case BOOL -> Boolean.toString(in.get(index) != 0);
			case UINT64 -> Long.toUnsignedString(integer(type, in, index));
			default -> Long.toString(integer(type, in, index));
		};
	}

	private static String complex(DType part, ByteBuffer in, int index) {
		String imaginary = text(part, in, 2 * index + 1);
		return text(part, in, 2 * index) + (imaginary.startsWith("-") ? "" : "+") + imaginary + "i";
	}

	private static boolean convertible(DType type) {
		return type.isFloating() || type.isInteger() || type == DType.BOOL;
	}

	private static boolean putExactly(DType from, ByteBuffer in, DType to, ByteBuffer out, int index) {
		double real = real(from, in, index);
		long bits;
		if (!from.isFloating()) {
			bits = integer(from, in, index);
		}
		else if (real != Math.rint(real) || real < -TWO_TO_THE_63 || real >= 2 * TWO_TO_THE_63) {
			return false;
		}
		else {
			bits = (real >= TWO_TO_THE_63) ? (long) (real - TWO_TO_THE_63) | Long.MIN_VALUE : (long) real;
		}
		switch (to.byteSize()) {
			case 1 -> out.put((byte) ((to == DType.BOOL) ? bits & 1 : bits));
			case 2 -> out.putShort((short) bits);
			case 4 -> out.putInt((int) bits);
			default -> out.putLong(bits);
		}
		return integer(to, out, index) == bits && (real(to, out, index) < 0) == (real < 0);
	}

	private static long integer(DType type, ByteBuffer in, int index) {
		return switch (type) {
			case INT8, BOOL -> in.get(index);
			case UINT8 -> Byte.toUnsignedLong(in.get(index));
			case INT16 -> in.getShort(index * 2);
			case UINT16 -> Short.toUnsignedLong(in.getShort(index * 2));
			case INT32 -> in.getInt(index * 4);
			case UINT32 -> Integer.toUnsignedLong(in.getInt(index * 4));
			default -> in.getLong(index * 8);
		};
	}

	private static double real(DType type, ByteBuffer in, int index) {
		return switch (type) {
			case FLOAT32 -> in.getFloat(index * 4);
			case FLOAT64 -> in.getDouble(index * 8);
			case FLOAT16 -> ShortFloat.HALF.decode(in.getShort(index * 2));
			case BFLOAT16 -> ShortFloat.BRAIN.decode(in.getShort(index * 2));
			case UINT64 -> unsigned(in.getLong(index * 8));
			default -> (double) integer(type, in, index);
		};
	}

	private static double unsigned(long bits) {
		return (bits >= 0) ? (double) bits : 2 * (double) ((bits >>> 1) | (bits & 1));
	}

	private static void putReal(DType type, ByteBuffer out, double value) {
		switch (type) {
			case FLOAT32 -> out.putFloat((float) value);
			case FLOAT64 -> out.putDouble(value);
			case FLOAT16 -> out.putShort(ShortFloat.HALF.encode(value));
			default -> out.putShort(ShortFloat.BRAIN.encode(value));
		}
	}

	/** The 16-bit floats, which Java 17 lacks. Ties round to even, as in TensorFlow. */
	private record ShortFloat(int fractionBits, int bias, int infinity) {

		static final ShortFloat HALF = new ShortFloat(10, 15, 0x7C00);

		static final ShortFloat BRAIN = new ShortFloat(7, 127, 0x7F80);

		double decode(short bits) {
			int magnitude = bits & 0x7FFF;
			if (magnitude > this.infinity) {
				return Double.NaN;
			}
			int exponent = Math.max(1, magnitude >> this.fractionBits);
			double significand = magnitude - ((exponent - 1) << this.fractionBits);
			double value = (magnitude == this.infinity) ? Double.POSITIVE_INFINITY
					: Math.scalb(significand, exponent - this.bias - this.fractionBits);
			return (bits < 0) ? -value : value;
		}

		short encode(double value) {
			if (Double.isNaN(value)) {
				return (short) (this.infinity | 1 << (this.fractionBits - 1));
			}
			int exponent = Math.max(Math.getExponent(value), 1 - this.bias);
			double significand = Math.rint(Math.scalb(Math.abs(value), this.fractionBits - exponent));
			int magnitude = (int) Math.min(this.infinity,
					((exponent + this.bias - 1) << this.fractionBits) + significand);
			return (short) ((Math.copySign(1, value) < 0) ? magnitude | 0x8000 : magnitude);
		}

	}

}
