package io.tensorflux.binding.internal;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.codecs.spi.ElementBuffer;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.codecs.spi.Utf8;

/**
 * Converts between a primitive, a string, a number or an array of those and one row of a
 * tensor. It deals with the shape, and leaves the values to {@link ElementBuffer}.
 */
final class PlainCodec {

	private static final Map<Class<?>, DType> TYPES = Map.of(float.class, DType.FLOAT32, double.class, DType.FLOAT64,
			byte.class, DType.UINT8, short.class, DType.INT16, int.class, DType.INT32, long.class, DType.INT64,
			boolean.class, DType.BOOL, String.class, DType.STRING);

	private final Class<?> type;

	private final TensorSpec row;

	private final DType stored;

	private final Class<?> element;

	private final int depth;

	/** Whether a {@code byte[]} is one string. */
	private final boolean bytes;

	/** Whether the arrays within a value may differ in length. */
	private final boolean ragged;

	PlainCodec(Class<?> plain, TensorSpec row, boolean ragged) {
		this.ragged = ragged;
		this.type = plain;
		this.row = row;
		this.stored = Objects.requireNonNull(row.type());
		Class<?> type = plain;
		int levels = 0;
		for (; type.isArray(); levels++) {
			type = type.getComponentType();
		}
		this.element = type;
		this.bytes = type == byte.class && levels > 0 && this.stored == DType.STRING;
		this.depth = this.bytes ? levels - 1 : levels;
	}

	/** Describes a batch of values of a plain type. */
	static TensorSpec specOf(String name, Class<?> plain) {
		Shape shape = Shape.of(-1);
		Class<?> element = plain;
		for (; element.isArray(); element = element.getComponentType()) {
			shape = shape.append(-1);
		}
		return new TensorSpec(name, TYPES.get(element), shape);
	}

	/** Returns the reason if the field's type can never fit the row. */
	Optional<String> misfit(boolean input) {
		if (this.type == Tensor.class) {
			return Optional.empty();
		}
		DType own = javaType();
		if (own == null || (this.bytes && this.depth > 1)) {
			return Optional.of("this Java type cannot be converted");
		}
		DType from = input ? own : this.stored;
		DType to = input ? this.stored : own;
		if ((this.element == Number.class && !to.isInteger() && !to.isFloating())
				|| (from != to && !(from.isInteger() && to.isInteger())
						&& !((from.isInteger() || from.isFloating()) && to.isFloating()))) {
			return Optional.of("the types differ");
		}
		Shape shape = this.row.shape();
		boolean flat = !shape.hasUnknownDimension()
				&& (this.depth == 1 ? shape.numDimensions() > 1 : this.depth == 0 && shape.size() == 1);
		return (shape.isUnknown() || shape.numDimensions() == this.depth || flat) ? Optional.empty()
				: Optional.of("the numbers of dimensions differ");
	}

	Tensor encode(Object value) {
		Tensor tensor = (value instanceof Tensor given) ? given
				: shaped(ElementBuffer.convert(natural(value), this.stored));
		if (!this.row.accepts(tensor)) {
			throw new InvalidInputException("It is " + tensor.type() + Arrays.toString(tensor.shape().asArray())
					+ ", but a row has " + this.row + ".", "Give it that length and type.");
		}
		return tensor;
	}

	/** Tells whether a value is one number or the like, and not an array or a tensor. */
	boolean isSingle() {
		return this.depth == 0 && this.type != Tensor.class;
	}

	Object decode(Tensor tensor) {
		if (this.type == Tensor.class) {
			return tensor;
		}
		if (this.element == String.class && Utf8.hasBinaryStrings(tensor)) {
			throw new InvalidInputException("Its output is not UTF-8 text.", "Read it as a byte[].");
		}
		Tensor shaped = (this.depth == 0) ? tensor.reshape().reshape(1)
				: ((this.depth == 1) ? tensor.reshape(-1) : tensor);
		Class<?> arrayType = (this.depth == 0) ? this.element.arrayType() : this.type;
		Object array = this.bytes ? shaped.toByteStrings()
				: readAs(shaped, Objects.requireNonNull(javaType())).toArray(arrayType);
		return (this.depth == 0) ? Array.get(array, 0) : array;
	}

	/**
	 * A Java byte stands for the bits of either 8-bit type, and a Number has no type of
	 * its own.
	 */
	private @Nullable DType javaType() {
		if (this.element == Number.class || (this.element == byte.class && (this.bytes || this.stored == DType.INT8))) {
			return this.stored;
		}
		return TYPES.get(this.element);
	}

	private Tensor natural(Object value) {
		if (this.bytes) {
			return (this.depth == 0) ? Tensor.ofByteStrings(new byte[][] { (byte[]) value }).reshape()
					: Tensor.ofByteStrings((byte[][]) value);
		}
		if (this.element == Number.class) {
			return ofNumbers(value, this.depth);
		}
		if (this.ragged && this.depth > 1) {
			return Tensor.ragged((Object[]) value);
		}
		Object array = value;
		if (this.depth == 0) {
			array = Array.newInstance(this.element, 1);
			Array.set(array, 0, value);
		}
		Tensor tensor = (this.depth == 0) ? ofArray(array).reshape() : ofArray(array);
		return (javaType() == DType.INT8) ? Tensor.of(DType.INT8, tensor.toBuffer(), tensor.shape().asArray()) : tensor;
	}

	private Tensor ofNumbers(Object value, int levels) {
		if (levels == 0) {
			return ElementBuffer.scalar(value, this.stored);
		}
		Object[] parts = (Object[]) value;
		if (levels > 1 && parts.length > 0) {
			List<Tensor> rows = Arrays.stream(parts)
				.map(part -> ofNumbers(Objects.requireNonNull(part, "a null list"), levels - 1))
				.toList();
			return this.ragged ? Tensor.ragged(rows) : Tensor.stack(rows);
		}
		ElementBuffer elements = ElementBuffer.of(this.stored, Missing.REFUSED);
		Arrays.stream(parts).forEach(elements::add);
		return elements.toTensor(Arrays.copyOf(new long[] { parts.length }, levels));
	}

	private static Tensor ofArray(Object array) {
		return switch (array.getClass().getComponentType().getName()) {
			case "float" -> Tensor.of((float[]) array);
			case "double" -> Tensor.of((double[]) array);
			case "byte" -> Tensor.of((byte[]) array);
			case "short" -> Tensor.of((short[]) array);
			case "int" -> Tensor.of((int[]) array);
			case "long" -> Tensor.of((long[]) array);
			case "boolean" -> Tensor.of((boolean[]) array);
			case "java.lang.String" -> Tensor.of((String[]) array, -1);
			default -> Tensor.of((Object[]) array);
		};
	}

	/** Converts an output. An integer may be an id, so a float must hold it exactly. */
	private static Tensor readAs(Tensor output, DType target) {
		Tensor converted = ElementBuffer.convert(output, target);
		if (output.type().isInteger() && target.isFloating() && !converted.cast(output.type()).equals(output)) {
			throw new InvalidInputException("Its value " + output + " has no exact " + target + ".",
					"Make the field an integer.");
		}
		return converted;
	}

	/** Gives the elements the shape of a row, if that is known and has as many. */
	Tensor shaped(Tensor cast) {
		Shape shape = this.row.shape();
		return (shape.hasUnknownDimension() || shape.numDimensions() == cast.rank() || shape.size() != cast.size())
				? cast : cast.reshape(shape.asArray());
	}

}
