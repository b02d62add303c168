package io.tensorflux.serving.internal;

import java.math.BigInteger;
import java.nio.ByteBuffer;

import io.tensorflux.DType;

/**
 * Writes whole numbers as the elements of an integer tensor. The buffer must be
 * little-endian and have room for a {@code long}, whatever the type.
 */
public final class IntegerElements {

	private IntegerElements() {
	}

	/** Adds the value, or returns false if it is out of the type's range. */
	public static boolean add(ByteBuffer elements, DType type, long value) {
		int bits = type.byteSize() * Byte.SIZE;
		boolean unsigned = type.compareTo(DType.UINT8) >= 0;
		boolean fits = unsigned ? value >= 0 && (bits == Long.SIZE || value >> bits == 0)
				: value >> (bits - 1) == value >> (Long.SIZE - 1);
		if (fits) {
			// The bytes that count come first, and the next element overwrites the rest.
			elements.putLong(elements.position(), value).position(elements.position() + type.byteSize());
		}
		return fits;
	}

	/** Adds the value, or returns false if it is out of the type's range. */
	public static boolean add(ByteBuffer elements, DType type, BigInteger value) {
		if (value.bitLength() < Long.SIZE) {
			return add(elements, type, value.longValue());
		}
		boolean fits = type == DType.UINT64 && value.signum() > 0 && value.bitLength() == Long.SIZE;
		if (fits) {
			elements.putLong(value.longValue());
		}
		return fits;
	}

}
