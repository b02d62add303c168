package io.tensorflux.codecs.spi;

import java.util.function.LongConsumer;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.codecs.internal.CheckedElements;

/**
 * Gathers callers' values as the elements of a tensor. Every front end converts through
 * it, so that one value has one outcome. A front end only decides what its format spells.
 * <ul>
 * <li>A float type takes any number, rounded to the nearest that it holds, which may be
 * zero. A finite number that would become infinite is refused.
 * <li>An integer type takes a whole number within its range, unless that was held as a
 * float and is so large that it may have lost digits.
 * <li>A null is refused, unless it stands for a float and the caller has declared it to
 * mean NaN.
 * </ul>
 * A refusal is an {@link InvalidInputException} that names the value. The front end adds
 * where it stood.
 */
public interface ElementBuffer {

	static ElementBuffer of(DType type, Missing missing) {
		return of(type, missing, bytes -> {
		});
	}

	/** The last argument is told of the bytes about to be allocated, and may throw. */
	static ElementBuffer of(DType type, Missing missing, LongConsumer allocating) {
		return new CheckedElements(type, missing, allocating);
	}

	/** Converts one value to a scalar. */
	static Tensor scalar(Object value, DType type) {
		ElementBuffer elements = of(type, Missing.REFUSED);
		elements.add(value);
		return elements.toTensor();
	}

	/** Converts each element of a tensor. */
	static Tensor convert(Tensor source, DType type) {
		if (source.type() == type) {
			return source;
		}
		if (source.isRagged()) {
			return Tensor
				.ragged(IntStream.range(0, source.dim(0)).mapToObj(row -> convert(source.row(row), type)).toList());
		}
		ElementBuffer elements = of(type, Missing.REFUSED);
		elements.addAll(source);
		return elements.toTensor(source.shape().asArray());
	}

	/**
	 * Reads a number as JSON or Java spells it, for {@link #add}. A float is rounded only
	 * once, and an integer keeps all of its digits.
	 * @throws NumberFormatException if the text is no number
	 */
	static Number parse(String text, DType type) {
		return CheckedElements.parse(text, type);
	}

	int size();

	/** Drops all but the first {@code count} elements. */
	void keep(int count);

	/** Adds a number, a boolean, a text, the bytes of a string, or a missing value. */
	void add(@Nullable Object value);

	/** Adds the elements of a tensor that is not ragged. */
	void addAll(Tensor values);

	/** Returns the elements from one index up to, but without, another. */
	Tensor slice(int from, int to, long[] shape);

	/** Returns all elements in that shape. No shape means a scalar. */
	default Tensor toTensor(long... shape) {
		return slice(0, size(), shape);
	}

}
