package io.tensorflux;

import java.util.Locale;
import java.util.Optional;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;
import org.tensorflow.types.annotation.TensorType;
import org.tensorflow.types.family.TType;

/** The type of a tensor's elements. */
public enum DType {

	/** IEEE single precision. */
	FLOAT32(DataType.DT_FLOAT, 4),
	/** IEEE double precision. */
	FLOAT64(DataType.DT_DOUBLE, 8),
	/** IEEE half precision. */
	FLOAT16(DataType.DT_HALF, 2),
	/** The upper 16 bits of a float32. */
	BFLOAT16(DataType.DT_BFLOAT16, 2),
	/** Signed, 8 bits. */
	INT8(DataType.DT_INT8, 1),
	/** Signed, 16 bits. */
	INT16(DataType.DT_INT16, 2),
	/** Signed, 32 bits. */
	INT32(DataType.DT_INT32, 4),
	/** Signed, 64 bits. */
	INT64(DataType.DT_INT64, 8),
	/** Unsigned, 8 bits. */
	UINT8(DataType.DT_UINT8, 1),
	/** Unsigned, 16 bits. */
	UINT16(DataType.DT_UINT16, 2),
	/** Unsigned, 32 bits. */
	UINT32(DataType.DT_UINT32, 4),
	/** Unsigned, 64 bits. */
	UINT64(DataType.DT_UINT64, 8),
	/** A float32 real part, then a float32 imaginary part. */
	COMPLEX64(DataType.DT_COMPLEX64, 8),
	/** A float64 real part, then a float64 imaginary part. */
	COMPLEX128(DataType.DT_COMPLEX128, 16),
	/** One byte, 0 or 1. */
	BOOL(DataType.DT_BOOL, 1),
	/** A byte string of any length. Text is UTF-8. */
	STRING(DataType.DT_STRING, 0);

	/** TF 1 numbers a reference to a variable as its element type plus this. */
	private static final int REFERENCE_OFFSET = 100;

	private static final @Nullable DType[] BY_NUMBER = new DType[REFERENCE_OFFSET];

	static {
		for (DType type : values()) {
			BY_NUMBER[type.dataType.getNumber()] = type;
		}
	}

	private final DataType dataType;

	private final int byteSize;

	DType(DataType dataType, int byteSize) {
		this.dataType = dataType;
		this.byteSize = byteSize;
	}

	/**
	 * Returns the counterpart of a TensorFlow type, or nothing if a {@link Tensor} cannot
	 * hold it (resources, variants, quantized types).
	 */
	public static Optional<DType> find(DataType dataType) {
		return (dataType == DataType.UNRECOGNIZED) ? Optional.empty()
				: Optional.ofNullable(BY_NUMBER[dataType.getNumber() % REFERENCE_OFFSET]);
	}

	/**
	 * Returns the counterpart of a TF Java class, or nothing for a family such as
	 * {@code TNumber}.
	 */
	public static Optional<DType> find(Class<? extends TType> type) {
		return Optional.ofNullable(type.getAnnotation(TensorType.class)).flatMap(tag -> find(tag.dataType()));
	}

	/** Returns TensorFlow's constant for this type. */
	public DataType dataType() {
		return this.dataType;
	}

	/** Returns the size of one element, or 0 for strings. */
	public int byteSize() {
		return this.byteSize;
	}

	/** Tells whether this is one of the four real floating-point types. */
	public boolean isFloating() {
		return this == FLOAT32 || this == FLOAT64 || this == FLOAT16 || this == BFLOAT16;
	}

	/** Tells whether this is a signed or unsigned integer type. */
	public boolean isInteger() {
		return compareTo(INT8) >= 0 && compareTo(UINT64) <= 0;
	}

	/** Returns the name as Python spells it, such as {@code float32}. */
	@Override
	public String toString() {
		return name().toLowerCase(Locale.ROOT);
	}

}
