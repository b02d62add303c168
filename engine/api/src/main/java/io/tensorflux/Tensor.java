package io.tensorflux;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.NdArray;
import org.tensorflow.ndarray.Shape;

/**
 * An immutable array of any rank, on the Java heap. There is nothing to close, and it is
 * safe to share between threads.
 * <p>
 * Elements are in row-major order. Factories copy what they are given, and the
 * {@code to...Array} methods return a flat copy whatever the rank. Those methods widen
 * but never round: use {@link #cast} for that. A tensor holds less than 2 GiB of numbers
 * in at most 64 dimensions. Whatever does not fit these rules is an
 * {@link InvalidInputException}.
 * <p>
 * A {@linkplain #ragged(List) ragged} tensor has rows of different lengths. It is what a
 * model's ragged or sparse input takes and output gives. Read it by {@link #row} or
 * {@link #toArray}: it has no flat form.
 */
public final class Tensor {

	private static final byte[] NO_DATA = {};

	private static final byte[][] NO_STRINGS = {};

	private final DType type;

	private final long[] dims;

	private final int size;

	/** Little-endian elements; empty for strings. */
	private final byte[] data;

	private final byte[][] strings;

	/** The entries of the first axis if it is ragged, and otherwise empty. */
	private final List<Tensor> raggedRows;

	/** Takes the arrays as they are: the caller gives up the right to change them. */
	Tensor(DType type, long[] dims, byte[] data, byte[][] strings) {
		this.type = type;
		this.dims = dims;
		this.data = data;
		this.strings = strings;
		this.size = (type == DType.STRING) ? strings.length : data.length / type.byteSize();
		this.raggedRows = List.of();
	}

	private Tensor(long[] dims, List<Tensor> raggedRows) {
		this.type = raggedRows.get(0).type;
		this.dims = dims;
		this.data = NO_DATA;
		this.strings = NO_STRINGS;
		this.size = Dims.elementCount(new long[] { raggedRows.stream().mapToLong(Tensor::size).sum() });
		this.raggedRows = raggedRows;
	}

	/**
	 * Makes a float32 tensor. With no shape it is a vector; one dimension may be -1, to
	 * be worked out. The same goes for the other flat arrays.
	 */
	public static Tensor of(float[] values, long... shape) {
		Tensor tensor = allocate(DType.FLOAT32, Dims.fit(values.length, shape));
		tensor.buffer().asFloatBuffer().put(values);
		return tensor;
	}

	/** Makes a float64 tensor. */
	public static Tensor of(double[] values, long... shape) {
		Tensor tensor = allocate(DType.FLOAT64, Dims.fit(values.length, shape));
		tensor.buffer().asDoubleBuffer().put(values);
		return tensor;
	}

	/** Makes an int16 tensor. */
	public static Tensor of(short[] values, long... shape) {
		Tensor tensor = allocate(DType.INT16, Dims.fit(values.length, shape));
		tensor.buffer().asShortBuffer().put(values);
		return tensor;
	}

	/** Makes an int32 tensor. */
	public static Tensor of(int[] values, long... shape) {
		Tensor tensor = allocate(DType.INT32, Dims.fit(values.length, shape));
		tensor.buffer().asIntBuffer().put(values);
		return tensor;
	}

	/** Makes an int64 tensor. */
	public static Tensor of(long[] values, long... shape) {
		Tensor tensor = allocate(DType.INT64, Dims.fit(values.length, shape));
		tensor.buffer().asLongBuffer().put(values);
		return tensor;
	}

	/**
	 * Makes a uint8 tensor, such as pixels. For the contents of a file as one string, see
	 * {@link #ofByteStrings}.
	 */
	public static Tensor of(byte[] values, long... shape) {
		return new Tensor(DType.UINT8, Dims.fit(values.length, shape), values.clone(), NO_STRINGS);
	}

	/** Makes a bool tensor. */
	public static Tensor of(boolean[] values, long... shape) {
		Tensor tensor = allocate(DType.BOOL, Dims.fit(values.length, shape));
		for (int i = 0; i < values.length; i++) {
			tensor.data[i] = (byte) (values[i] ? 1 : 0);
		}
		return tensor;
	}

	/** Makes a string tensor of UTF-8 text. */
	public static Tensor of(String[] values, long... shape) {
		byte[][] strings = new byte[values.length][];
		Arrays.setAll(strings, i -> element(values, i).getBytes(StandardCharsets.UTF_8));
		return new Tensor(DType.STRING, Dims.fit(values.length, shape), NO_DATA, strings);
	}

	/** Makes a string tensor of byte strings, such as encoded images. */
	public static Tensor ofByteStrings(byte[][] values, long... shape) {
		byte[][] strings = new byte[values.length][];
		Arrays.setAll(strings, i -> element(values, i).clone());
		return new Tensor(DType.STRING, Dims.fit(values.length, shape), NO_DATA, strings);
	}

	/**
	 * Makes a tensor from a rectangular nested array of primitives or strings, such as a
	 * {@code float[][]}.
	 */
	public static Tensor of(Object[] nested) {
		return NestedArrays.toTensor(nested);
	}

	/** Copies a TF Java array of numbers, booleans, strings or {@code byte[]} strings. */
	public static Tensor of(NdArray<?> array) {
		return NdArrayCopies.toTensor(array);
	}

	/**
	 * Makes a tensor of any type but string from the remaining bytes of a buffer, whose
	 * position stays as it is. The bytes are read as little-endian, whatever the buffer's
	 * order. Here the shape is exact: no shape means a scalar.
	 */
	public static Tensor of(DType type, ByteBuffer bytes, long... shape) {
		if (type == DType.STRING) {
			throw new InvalidInputException("Strings have no fixed size, so they cannot be read from a buffer.",
					"Use Tensor.ofByteStrings.");
		}
		long[] dims = shape.clone();
		int needed = Dims.byteCount(type, dims);
		if (needed != bytes.remaining()) {
			throw new InvalidInputException("%s%s takes %s bytes, but the buffer holds %s.".formatted(type,
					Arrays.toString(dims), needed, bytes.remaining()),
					"Check the type, the shape, and the buffer's position and limit.");
		}
		byte[] data = new byte[needed];
		bytes.get(bytes.position(), data);
		for (int i = 0; type == DType.BOOL && i < data.length; i++) {
			data[i] = (byte) ((data[i] != 0) ? 1 : 0);
		}
		return new Tensor(type, dims, data, NO_STRINGS);
	}

	/** Makes a float32 scalar. */
	public static Tensor scalar(float value) {
		return of(new float[] { value }).reshape();
	}

	/** Makes a float64 scalar. */
	public static Tensor scalar(double value) {
		return of(new double[] { value }).reshape();
	}

	/** Makes an int32 scalar. */
	public static Tensor scalar(int value) {
		return of(new int[] { value }).reshape();
	}

	/** Makes an int64 scalar. */
	public static Tensor scalar(long value) {
		return of(new long[] { value }).reshape();
	}

	/** Makes a bool scalar. */
	public static Tensor scalar(boolean value) {
		return of(new boolean[] { value }).reshape();
	}

	/** Makes a string scalar of UTF-8 text. */
	public static Tensor scalar(String value) {
		return of(new String[] { value }).reshape();
	}

	/** Makes a string scalar of any bytes, such as a JPEG file's. They are copied. */
	public static Tensor ofByteString(byte[] bytes) {
		return new Tensor(DType.STRING, new long[0], NO_DATA, new byte[][] { bytes.clone() });
	}

	/**
	 * Makes a tensor of zeros, {@code false} or empty strings. No shape means a scalar.
	 */
	public static Tensor zeros(DType type, long... shape) {
		Tensor tensor = allocate(type, shape.clone());
		Arrays.fill(tensor.strings, NO_DATA);
		return tensor;
	}

	/** Joins tensors of one type and shape along a new first axis. */
	public static Tensor stack(List<Tensor> rows) {
		return join(rows, 0);
	}

	/**
	 * Joins tensors along their first axis. Their types and other dimensions must agree.
	 */
	public static Tensor concat(List<Tensor> parts) {
		return join(parts, 1);
	}

	/**
	 * Joins tensors of one type and rank, whose lengths may differ, along a new first
	 * axis. If their shapes are equal, the result is an ordinary tensor.
	 */
	public static Tensor ragged(List<Tensor> rows) {
		if (rows.stream().allMatch(row -> !row.isRagged() && Arrays.equals(row.dims, rows.get(0).dims))) {
			return stack(rows);
		}
		return new Tensor(Dims.ragged(rows), List.copyOf(rows));
	}

	/**
	 * Makes a tensor from a nested array whose rows may differ in length, such as a
	 * {@code String[][]}.
	 */
	public static Tensor ragged(Object[] nested) {
		return NestedArrays.toRaggedTensor(nested);
	}

	/** Tells whether its rows differ in length along some axis. */
	public boolean isRagged() {
		return !this.raggedRows.isEmpty();
	}

	/** Returns the type of the elements. */
	public DType type() {
		return this.type;
	}

	/** Returns the shape, which is fully known but for the -1 of a ragged axis. */
	public Shape shape() {
		return Shape.of(this.dims.clone());
	}

	/** Returns the number of dimensions. */
	public int rank() {
		return this.dims.length;
	}

	/** Returns the length of one dimension, or -1 if it is ragged. */
	public int dim(int axis) {
		if (axis < 0 || axis >= this.dims.length) {
			throw new InvalidInputException(describe() + " has no axis " + axis + ".",
					"Axes count from 0 and stay below the rank.");
		}
		return (int) this.dims[axis];
	}

	/** Returns the number of elements. */
	public int size() {
		return this.size;
	}

	/** Returns the number of bytes in the elements. */
	public long byteSize() {
		long total = this.data.length;
		for (byte[] string : this.strings) {
			total += string.length;
		}
		return isRagged() ? this.raggedRows.stream().mapToLong(Tensor::byteSize).sum() : total;
	}

	/**
	 * Returns the same elements in another shape, without copying. One dimension may be
	 * -1; no shape means a scalar.
	 */
	public Tensor reshape(long... shape) {
		requireRectangular();
		return new Tensor(this.type, Dims.resolve(this.size, shape), this.data, this.strings);
	}

	/** Returns a copy of one entry of the first axis, without that axis. */
	public Tensor row(int index) {
		if (isRagged()) {
			requireRows(index, index + 1);
			return this.raggedRows.get(index);
		}
		return copyRows(index, index + 1, Arrays.copyOfRange(this.dims, Math.min(1, rank()), rank()));
	}

	/**
	 * Returns a copy of the entries of the first axis from {@code from} up to, but
	 * without, {@code to}.
	 */
	public Tensor rows(int from, int to) {
		requireRows(from, to);
		long[] shape = this.dims.clone();
		shape[0] = (long) to - from;
		if (isRagged()) {
			return (from < to) ? ragged(this.raggedRows.subList(from, to))
					: zeros(this.type, Arrays.stream(shape).map(length -> Math.max(0, length)).toArray());
		}
		return copyRows(from, to, shape);
	}

	/**
	 * Converts between real, integer and bool types. Floating-point targets round to
	 * nearest. An integer or bool target must hold every value exactly.
	 */
	public Tensor cast(DType target) {
		if (isRagged()) {
			return ragged(this.raggedRows.stream().map(row -> row.cast(target)).toList());
		}
		return (target == this.type) ? this : Elements.cast(this, allocate(target, this.dims));
	}

	/** Reads float32, float16 or bfloat16 elements, or complex64 as pairs. */
	public float[] toFloatArray() {
		Tensor source = (this.type == DType.COMPLEX64) ? this : widen(DType.FLOAT32, DType.FLOAT16, DType.BFLOAT16);
		float[] values = new float[source.data.length / Float.BYTES];
		source.buffer().asFloatBuffer().get(values);
		return values;
	}

	/** Reads elements of any floating-point type, or complex128 as pairs. */
	public double[] toDoubleArray() {
		Tensor source = (this.type == DType.COMPLEX128) ? this
				: widen(DType.FLOAT64, DType.FLOAT32, DType.FLOAT16, DType.BFLOAT16);
		double[] values = new double[source.data.length / Double.BYTES];
		source.buffer().asDoubleBuffer().get(values);
		return values;
	}

	/** Reads int16, int8 or uint8 elements. */
	public short[] toShortArray() {
		short[] values = new short[this.size];
		widen(DType.INT16, DType.INT8, DType.UINT8).buffer().asShortBuffer().get(values);
		return values;
	}

	/** Reads int32 or narrower integers. */
	public int[] toIntArray() {
		int[] values = new int[this.size];
		widen(DType.INT32, DType.INT16, DType.INT8, DType.UINT16, DType.UINT8).buffer().asIntBuffer().get(values);
		return values;
	}

	/**
	 * Reads integers of any type. A uint64 keeps its bits: see
	 * {@link Long#toUnsignedString(long)}.
	 */
	public long[] toLongArray() {
		long[] values = new long[this.size];
		Tensor source = (this.type == DType.UINT64) ? this
				: widen(DType.INT64, DType.INT32, DType.INT16, DType.INT8, DType.UINT32, DType.UINT16, DType.UINT8);
		source.buffer().asLongBuffer().get(values);
		return values;
	}

	/** Reads the bits of uint8 or int8 elements. */
	public byte[] toByteArray() {
		return ((this.type == DType.INT8) ? widen(DType.INT8) : widen(DType.UINT8)).data.clone();
	}

	/** Reads bool elements. */
	public boolean[] toBooleanArray() {
		byte[] bytes = widen(DType.BOOL).data;
		boolean[] values = new boolean[this.size];
		for (int i = 0; i < values.length; i++) {
			values[i] = bytes[i] != 0;
		}
		return values;
	}

	/** Reads strings as UTF-8 text. For binary data use {@link #toByteStrings()}. */
	public String[] toStringArray() {
		return Arrays.stream(widen(DType.STRING).strings)
			.map(bytes -> new String(bytes, StandardCharsets.UTF_8))
			.toArray(String[]::new);
	}

	/** Reads strings byte for byte. */
	public byte[][] toByteStrings() {
		byte[][] copies = widen(DType.STRING).strings.clone();
		Arrays.setAll(copies, i -> copies[i].clone());
		return copies;
	}

	/** Reads the only element, as {@link #toFloatArray()} would. */
	public float toFloat() {
		return reshape().toFloatArray()[0];
	}

	/** Reads the only element, as {@link #toDoubleArray()} would. */
	public double toDouble() {
		return reshape().toDoubleArray()[0];
	}

	/** Reads the only element, as {@link #toIntArray()} would. */
	public int toInt() {
		return reshape().toIntArray()[0];
	}

	/** Reads the only element, as {@link #toLongArray()} would. */
	public long toLong() {
		return reshape().toLongArray()[0];
	}

	/** Reads the only element of a bool tensor. */
	public boolean toBoolean() {
		return reshape().toBooleanArray()[0];
	}

	/** Reads the only element of a string tensor as UTF-8 text. */
	public String toText() {
		return reshape().toStringArray()[0];
	}

	/**
	 * Reads the elements into a nested array of this rank, such as
	 * {@code float[][].class}.
	 */
	public <A> A toArray(Class<A> arrayType) {
		return arrayType.cast(NestedArrays.fromTensor(this, arrayType));
	}

	/** Returns a read-only, little-endian view of the elements of any type but string. */
	public ByteBuffer toBuffer() {
		if (this.type == DType.STRING) {
			throw new InvalidInputException("Strings have no fixed size, so they have no buffer.",
					"Use toByteStrings().");
		}
		return buffer().asReadOnlyBuffer().order(ByteOrder.LITTLE_ENDIAN);
	}

	/**
	 * Copies the elements into a TF Java array on the heap, such as
	 * {@code FloatNdArray.class}. Strings give an {@code NdArray<String>}.
	 */
	public <A extends NdArray<?>> A toNdArray(Class<A> arrayType) {
		return NdArrayCopies.fromTensor(this, arrayType);
	}

	/** Compares type, shape and the bits of every element. */
	@Override
	public boolean equals(@Nullable Object other) {
		return other instanceof Tensor that && this.type == that.type && Arrays.equals(this.dims, that.dims)
				&& Arrays.equals(this.data, that.data) && Arrays.deepEquals(this.strings, that.strings)
				&& this.raggedRows.equals(that.raggedRows);
	}

	@Override
	public int hashCode() {
		return Objects.hash(this.type, Arrays.hashCode(this.dims), Arrays.hashCode(this.data),
				Arrays.deepHashCode(this.strings), this.raggedRows);
	}

	/**
	 * Prints type, shape and elements, such as {@code float32[2] [1.0, 2.0]}. Long axes
	 * and long strings are shortened.
	 */
	@Override
	public String toString() {
		return describe() + " " + TensorText.elements(this);
	}

	String describe() {
		return this.type + Arrays.toString(this.dims);
	}

	ByteBuffer buffer() {
		requireRectangular();
		return ByteBuffer.wrap(this.data).order(ByteOrder.LITTLE_ENDIAN);
	}

	byte[] string(int index) {
		return this.strings[index];
	}

	private static Tensor allocate(DType type, long[] dims) {
		return new Tensor(type, dims, new byte[Dims.byteCount(type, dims)],
				(type == DType.STRING) ? new byte[Dims.elementCount(dims)][] : NO_STRINGS);
	}

	private static <E> E element(E[] values, int index) {
		if (values[index] == null) {
			throw new InvalidInputException("Element " + index + " is null, and a tensor has no nulls.",
					"Use an empty string instead.");
		}
		return values[index];
	}

	private static Tensor join(List<Tensor> parts, int firstSharedAxis) {
		if (parts.isEmpty()) {
			throw new InvalidInputException("There are no tensors to join.", "Pass at least one.");
		}
		Tensor first = parts.get(0);
		long length = 0;
		for (Tensor part : parts) {
			part.requireRectangular();
			length += (firstSharedAxis == 0) ? 1 : part.dim(0);
			if (part.type != first.type || !Arrays.equals(part.dims, firstSharedAxis, part.rank(), first.dims,
					firstSharedAxis, first.rank())) {
				throw new InvalidInputException("Cannot join " + first.describe() + " and " + part.describe() + ".",
						"Give all rows one type and shape.");
			}
		}
		long[] dims = new long[first.rank() + 1 - firstSharedAxis];
		dims[0] = length;
		System.arraycopy(first.dims, firstSharedAxis, dims, 1, dims.length - 1);
		Tensor joined = allocate(first.type, dims);
		int offset = 0;
		for (Tensor part : parts) {
			part.copy(0, joined, offset, part.size);
			offset += part.size;
		}
		return joined;
	}

	private void requireRectangular() {
		if (isRagged()) {
			throw new InvalidInputException(describe() + " is ragged, so it has no flat form.",
					"Read it with row(index) or toArray, or pad its rows to one length.");
		}
	}

	private void requireRows(int from, int to) {
		if (to > dim(0) || from < 0 || to < from) {
			throw new InvalidInputException("%s has no rows %s to %s.".formatted(describe(), from, to),
					"Stay within its first dimension.");
		}
	}

	private Tensor copyRows(int from, int to, long[] shape) {
		requireRows(from, to);
		int count = dim(0);
		Tensor part = allocate(this.type, shape);
		copy((count == 0) ? 0 : from * (this.size / count), part, 0, part.size);
		return part;
	}

	private void copy(int from, Tensor target, int to, int count) {
		int width = this.type.byteSize();
		if (width == 0) {
			System.arraycopy(this.strings, from, target.strings, to, count);
		}
		else {
			System.arraycopy(this.data, from * width, target.data, to * width, count * width);
		}
	}

	private Tensor widen(DType target, DType... narrower) {
		requireRectangular();
		if (this.type != target && !Arrays.asList(narrower).contains(this.type)) {
			throw new InvalidInputException("Cannot read " + describe() + " as " + target + ".",
					"Use the method for " + this.type + ", or convert it with cast(DType." + target.name() + ").");
		}
		return cast(target);
	}

}
