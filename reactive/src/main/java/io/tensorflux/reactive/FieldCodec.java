package io.tensorflux.reactive;

import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;

/** Converts between one Java value and one row of a tensor, never losing anything. */
final class FieldCodec {

	private static final Map<Class<?>, DType> TYPES = Map.of(float.class, DType.FLOAT32, double.class, DType.FLOAT64,
			byte.class, DType.UINT8, short.class, DType.INT16, int.class, DType.INT32, long.class, DType.INT64,
			boolean.class, DType.BOOL, String.class, DType.STRING);

	final ClientField field;

	final TensorSpec row;

	private final DType stored;

	private final Class<?> element;

	private final int depth;

	/** Whether a {@code byte[]} is one string. */
	private final boolean bytes;

	/** Whether the arrays within a value may differ in length. */
	private final boolean ragged;

	FieldCodec(ClientField field, TensorSpec row) {
		this(field, row, false);
	}

	private FieldCodec(ClientField field, TensorSpec row, boolean ragged) {
		this.ragged = ragged;
		this.field = field;
		this.row = row;
		this.stored = Objects.requireNonNull(row.type());
		Class<?> type = MethodType.methodType(field.type()).unwrap().returnType();
		int levels = 0;
		for (; type.isArray(); levels++) {
			type = type.getComponentType();
		}
		this.element = type;
		this.bytes = type == byte.class && levels > 0 && this.stored == DType.STRING;
		this.depth = this.bytes ? levels - 1 : levels;
	}

	FieldCodec takingRagged() {
		return new FieldCodec(this.field, this.row, true);
	}

	/** Returns why the field can never fit, if so. */
	Optional<String> misfit(boolean input) {
		if (this.field.type() == Tensor.class) {
			return Optional.empty();
		}
		DType own = javaType();
		if (own == null || (this.bytes && this.depth > 1)) {
			return Optional.of("this Java type cannot be converted");
		}
		DType from = input ? own : this.stored;
		DType to = input ? this.stored : own;
		boolean rounds = from.isFloating() && to.isFloating() && from == DType.FLOAT64 && to != from;
		if (rounds || !(from == to || (from.isInteger() && (to.isInteger() || (input && to.isFloating())))
				|| (from.isFloating() && to.isFloating()))) {
			return Optional.of(rounds ? "the value would be rounded" : "the types differ");
		}
		Shape shape = this.row.shape();
		boolean flat = !shape.hasUnknownDimension()
				&& (this.depth == 1 ? shape.numDimensions() > 1 : this.depth == 0 && shape.size() == 1);
		return (shape.isUnknown() || shape.numDimensions() == this.depth || flat) ? Optional.empty()
				: Optional.of("the numbers of dimensions differ");
	}

	Tensor encode(@Nullable Object value) {
		if (value == null) {
			throw new InvalidInputException("The field '" + this.field.name() + "' is null.",
					"Give it a value: a tensor has no nulls.");
		}
		try {
			Tensor tensor = (value instanceof Tensor given) ? given : convert(natural(value));
			if (!this.row.accepts(tensor)) {
				throw new InvalidInputException("It is " + tensor.type() + Arrays.toString(tensor.shape().asArray())
						+ ", but a row has " + this.row + ".", "Give it that length and type.");
			}
			return tensor;
		}
		catch (InvalidInputException wrong) {
			throw named(wrong);
		}
	}

	Object decode(Tensor tensor) {
		if (this.field.type() == Tensor.class) {
			return tensor;
		}
		try {
			Tensor shaped = (this.depth == 0) ? tensor.reshape().reshape(1)
					: ((this.depth == 1) ? tensor.reshape(-1) : tensor);
			Class<?> arrayType = (this.depth == 0) ? this.element.arrayType() : this.field.type();
			Object array = this.bytes ? shaped.toByteStrings()
					: shaped.cast(Objects.requireNonNull(javaType())).toArray(arrayType);
			return (this.depth == 0) ? Array.get(array, 0) : array;
		}
		catch (InvalidInputException wrong) {
			throw named(wrong);
		}
	}

	/** A Java byte stands for the bits of either 8-bit type. */
	private @Nullable DType javaType() {
		if (this.element == byte.class && (this.bytes || this.stored == DType.INT8)) {
			return this.stored;
		}
		return TYPES.get(this.element);
	}

	private Tensor natural(Object value) {
		if (this.bytes) {
			return (this.depth == 0) ? Tensor.ofByteStrings(new byte[][] { (byte[]) value }).reshape()
					: Tensor.ofByteStrings((byte[][]) value);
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

	private Tensor convert(Tensor natural) {
		Tensor cast = natural.cast(this.stored);
		if (natural.type().isInteger() && this.stored.isFloating() && !cast.cast(natural.type()).equals(natural)) {
			throw new InvalidInputException("Its value " + natural + " has no exact " + this.stored + ".",
					"Convert it yourself, and make the field a float.");
		}
		Shape shape = this.row.shape();
		return (shape.hasUnknownDimension() || shape.numDimensions() == cast.rank() || shape.size() != cast.size())
				? cast : cast.reshape(shape.asArray());
	}

	private InvalidInputException named(InvalidInputException wrong) {
		return new InvalidInputException("The field '" + this.field.name() + "' does not fit. " + wrong.problem(),
				wrong.fix());
	}

}
