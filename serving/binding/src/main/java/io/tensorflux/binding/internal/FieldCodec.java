package io.tensorflux.binding.internal;

import java.io.Serializable;
import java.lang.reflect.Array;
import java.util.AbstractList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.RandomAccess;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfException;
import io.tensorflux.binding.spi.BindingOptions;
import io.tensorflux.codecs.spi.ElementBuffer;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.codecs.spi.Utf8;
import io.tensorflux.internal.support.ErrorText;

/**
 * Converts one field to one row of its tensor, or back, by way of its plain type. It
 * deals with the shape, and leaves the values to {@link ElementBuffer}. Its errors name
 * the field.
 */
final class FieldCodec {

	static final Map<Class<?>, DType> TYPES = Map.of(float.class, DType.FLOAT32, double.class, DType.FLOAT64,
			byte.class, DType.UINT8, short.class, DType.INT16, int.class, DType.INT32, long.class, DType.INT64,
			boolean.class, DType.BOOL, String.class, DType.STRING);

	final RowField field;

	final TensorSpec row;

	/** The value of each enum constant that it may hold, and the model should know. */
	final Map<Enum<?>, Tensor> constants = new LinkedHashMap<>();

	private final Missing missing;

	private final Conversion conversion;

	private final DType stored;

	private final Class<?> element;

	private final int depth;

	/** Whether a {@code byte[]} is one string. */
	private final boolean bytes;

	/** Whether the arrays within a value may differ in length. */
	private final boolean ragged;

	/** Throws {@link MisfitException} if the field can never fit. */
	FieldCodec(RowField field, TensorSpec row, BindingOptions options, boolean input, boolean ragged) {
		this.field = field;
		this.row = row;
		this.ragged = ragged;
		this.stored = Objects.requireNonNull(row.type());
		this.conversion = Conversions.find(field, this.stored, options, input);
		this.element = this.conversion.element();
		this.bytes = this.element == byte.class && this.conversion.levels() > 0 && this.stored == DType.STRING;
		this.depth = this.conversion.levels() - (this.bytes ? 1 : 0);
		// NaN stands for one missing number, but never for an array or a tensor.
		this.missing = (this.depth == 0 && this.element != Tensor.class) ? options.missing(field.marks())
				: Missing.REFUSED;
		if (this.element != Tensor.class) {
			requireFit(input);
		}
		if (input && field.marks().missingIsNaN() && !this.stored.isFloating()) {
			throw new MisfitException("only a float can be NaN; remove @TfMissingAsNaN");
		}
		this.conversion.constants().forEach((constant, value) -> {
			try {
				this.constants.put(constant, ElementBuffer.scalar(value, this.stored));
			}
			catch (InvalidInputException unfit) {
				throw new MisfitException("for " + constant.name() + ", " + unfit.problem());
			}
		});
	}

	/** Returns what a null in the field stands for, or null to keep the default. */
	@Nullable Tensor encodeNull(boolean hasDefault) {
		if (this.missing.fills(this.stored)) {
			return shaped(ElementBuffer.scalar(Double.NaN, this.stored));
		}
		if (!hasDefault) {
			throw isNull(this.field.name(), this.missing, this.row);
		}
		return null;
	}

	Tensor encode(Object value) {
		try {
			Object plain = this.conversion.change().apply(value);
			Tensor tensor = (plain instanceof Tensor given) ? given
					: shaped(ElementBuffer.convert(natural(plain), this.stored));
			if (!this.row.accepts(tensor)) {
				throw new InvalidInputException("It is " + tensor.type() + Arrays.toString(tensor.shape().asArray())
						+ ", but a row has " + this.row + ".", "Give it that length and type.");
			}
			return tensor;
		}
		catch (RuntimeException wrong) {
			throw named(this.field.name(), wrong);
		}
	}

	/**
	 * Gathers the values of many items in one array, because a tensor for each would cost
	 * more than a small model does. Returns null unless they are plain values or vectors
	 * of one length, and none is missing.
	 */
	@Nullable Tensor gather(List<?> items, Function<Object, @Nullable Object> reader) {
		Object first = read(items.get(0), reader);
		if (first == null || this.ragged || this.element == byte.class || this.element == Tensor.class
				|| this.depth > (this.element.isPrimitive() ? 1 : 0)) {
			return null;
		}
		Tensor sample = encode(first);
		long[] shape = ArrayUtils.addFirst(sample.shape().asArray(), (long) items.size());
		UnaryOperator<Object> change = this.conversion.change();
		if (this.depth == 0) {
			ElementBuffer elements = ElementBuffer.of(this.stored, Missing.REFUSED);
			for (Object item : items) {
				Object value = read(item, reader);
				if (value == null) {
					return null;
				}
				elements.add(change.apply(value));
			}
			return elements.toTensor(shape);
		}
		int width = sample.size();
		Object flat = Array.newInstance(this.element, Math.multiplyExact(items.size(), width));
		for (int i = 0; i < items.size(); i++) {
			Object value = read(items.get(i), reader);
			Object plain = (value == null || change == Conversion.NOTHING) ? value : change.apply(value);
			if (plain instanceof float[] floats && floats.length == width) {
				// The JVM copies a short array much faster if it knows the type.
				System.arraycopy(floats, 0, (float[]) flat, i * width, width);
			}
			else if (plain != null && Array.getLength(plain) == width) {
				System.arraycopy(plain, 0, flat, i * width, width);
			}
			else {
				return null;
			}
		}
		return ElementBuffer.convert(ofArray(flat), this.stored).reshape(shape);
	}

	private static @Nullable Object read(@Nullable Object item, Function<Object, @Nullable Object> reader) {
		return (item != null) ? RowField.present(reader.apply(item)) : null;
	}

	/**
	 * Joins the tensors of many items, which only a ragged input lets differ in shape.
	 */
	Tensor join(List<Tensor> rows) {
		Tensor joined = Tensor.ragged(rows);
		if (joined.isRagged() && !this.ragged) {
			throw new InvalidInputException(
					"The field '" + this.field.name() + "' differs in length between items, and they go into one call.",
					"Pad it to one length.");
		}
		return joined;
	}

	/** Reads each row of an output. Plain floats are boxed only when they are used. */
	List<Object> decodeAll(Tensor output) {
		int count = output.dim(0);
		if (this.field.type().unboxed() != float.class || this.conversion.change() != Conversion.NOTHING
				|| output.type() != DType.FLOAT32 || output.isRagged() || output.size() != count) {
			return IntStream.range(0, count).mapToObj(i -> decode(output.row(i))).toList();
		}
		return new FloatList(output.toFloatArray());
	}

	Object decode(Tensor tensor) {
		try {
			return this.field
				.wrap(this.conversion.change().apply((this.element == Tensor.class) ? tensor : plain(tensor)));
		}
		catch (RuntimeException wrong) {
			throw named(this.field.name(), wrong);
		}
	}

	static InvalidInputException named(String field, RuntimeException wrong) {
		String start = "The field '" + ErrorText.shorten(field) + "' does not fit. ";
		return (wrong instanceof TfException known) ? new InvalidInputException(start + known.problem(), known.fix())
				: new InvalidInputException(start + "It cannot be converted: " + wrong + ".",
						"Check its value and its type.");
	}

	static InvalidInputException isNull(String field, Missing missing, TensorSpec input) {
		return missing.refusal(input.type(), "The field '" + field
				+ "' is null. Give it a value: its input has no default, and a tensor has no nulls.");
	}

	private void requireFit(boolean input) {
		DType own = javaType();
		if (own == null || (this.bytes && this.depth > 1)) {
			throw new MisfitException("this Java type cannot be converted");
		}
		DType from = input ? own : this.stored;
		DType to = input ? this.stored : own;
		if ((this.element == Number.class && !to.isInteger() && !to.isFloating())
				|| (from != to && !(from.isInteger() && to.isInteger())
						&& !((from.isInteger() || from.isFloating()) && to.isFloating()))) {
			throw new MisfitException("the types differ");
		}
		Shape shape = this.row.shape();
		boolean flat = !shape.hasUnknownDimension()
				&& (this.depth == 1 ? shape.numDimensions() > 1 : this.depth == 0 && shape.size() == 1);
		if (!shape.isUnknown() && shape.numDimensions() != this.depth && !flat) {
			throw new MisfitException("the numbers of dimensions differ");
		}
	}

	private Object plain(Tensor tensor) {
		if (this.element == String.class && Utf8.hasBinaryStrings(tensor)) {
			throw new InvalidInputException("Its output is not UTF-8 text.", "Read it as a byte[].");
		}
		Tensor shaped = (this.depth == 0) ? tensor.reshape().reshape(1)
				: ((this.depth == 1) ? tensor.reshape(-1) : tensor);
		Class<?> arrayType = (this.depth == 0) ? this.element.arrayType() : this.conversion.plain();
		Object array = this.bytes ? shaped.toByteStrings()
				: readAs(shaped, Objects.requireNonNull(javaType())).toArray(arrayType);
		return (this.depth == 0) ? Array.get(array, 0) : array;
	}

	/** A byte stands for the bits of either 8-bit type, and a Number for any number. */
	private @Nullable DType javaType() {
		if (this.element == Number.class || (this.element == byte.class && (this.bytes || this.stored == DType.INT8))) {
			return this.stored;
		}
		return TYPES.get(this.element);
	}

	private Tensor natural(Object value) {
		if (this.bytes) {
			return (this.depth == 0) ? Tensor.ofByteString((byte[]) value) : Tensor.ofByteStrings((byte[][]) value);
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
	private Tensor shaped(Tensor cast) {
		Shape shape = this.row.shape();
		return (shape.hasUnknownDimension() || shape.numDimensions() == cast.rank() || shape.size() != cast.size())
				? cast : cast.reshape(shape.asArray());
	}

	private static final class FloatList extends AbstractList<Object> implements RandomAccess, Serializable {

		private static final long serialVersionUID = 1;

		private final float[] values;

		FloatList(float[] values) {
			this.values = values;
		}

		@Override
		public Object get(int index) {
			return this.values[index];
		}

		@Override
		public int size() {
			return this.values.length;
		}

	}

}
