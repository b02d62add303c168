package io.tensorflux.tables.internal;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.codecs.spi.ElementBuffer;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.serving.spi.batch.Rows;

/** The values of one input for a block of rows, as one batch or as single rows. */
final class InputColumn {

	private static final long[] SCALAR = {};

	final TensorSpec spec;

	/** What each of several columns gives. */
	private final TensorSpec element;

	private final boolean optional;

	private final boolean missingIsNaN;

	/** The shape that a row must have, or null if the signature does not say. */
	private final long @Nullable [] rowShape;

	private final ElementBuffer elements;

	/** Each row's shape, or null where it keeps the input's default. */
	private final List<long @Nullable []> shapes = new ArrayList<>();

	/** Where each row's elements start, and where the last one's end. */
	private final int[] starts;

	InputColumn(TensorSpec spec, boolean optional, Missing missing, int maxRows) {
		this.spec = spec;
		this.element = TensorSpec.of(spec.name(), Objects.requireNonNull(spec.type()));
		this.optional = optional;
		this.rowShape = Rows.rowOf(spec).shape().asArray();
		this.elements = ElementBuffer.of(Objects.requireNonNull(spec.type()), missing);
		this.missingIsNaN = missing.fills(spec.type());
		this.starts = new int[maxRows + 1];
	}

	/** Adds a row from those columns. If it throws, call {@link #keep}. */
	void add(TableRow row, List<Integer> columns) {
		long[] shape = null;
		int column = -1;
		try {
			for (int i = 0; i < columns.size(); i++) {
				column = columns.get(i);
				Object value = row.value(column, (columns.size() > 1) ? this.element : this.spec);
				shape = (value == null && columns.size() == 1) ? emptyCell() : append(value);
				if (shape != null && shape.length > 0 && columns.size() > 1) {
					throw new InvalidInputException("There is a list where one value belongs.", "");
				}
			}
			this.shapes.add((shape == null) ? null : fit((columns.size() > 1) ? new long[] { columns.size() } : shape));
		}
		catch (InvalidInputException bad) {
			throw new InvalidInputException("In " + row.binding().describe(column) + ": " + bad.problem(), bad.fix());
		}
		this.starts[this.shapes.size()] = this.elements.size();
	}

	/** Forgets all but that many rows. */
	void keep(int rows) {
		this.shapes.subList(rows, this.shapes.size()).clear();
		this.elements.keep(this.starts[rows]);
	}

	/** Tells whether all rows have one shape, or all keep the default. */
	boolean isUniform() {
		long[] first = this.shapes.get(0);
		return (first == null || Rows.hasBatchAxis(this.spec))
				&& this.shapes.stream().allMatch(shape -> Arrays.equals(shape, first));
	}

	Optional<Tensor> batch() {
		return Optional.ofNullable(this.shapes.get(0))
			.map(shape -> this.elements
				.toTensor(LongStream.concat(LongStream.of(this.shapes.size()), LongStream.of(shape)).toArray()));
	}

	Optional<Tensor> row(int row) {
		return Optional.ofNullable(this.shapes.get(row))
			.map(shape -> this.elements.slice(this.starts[row], this.starts[row + 1], shape));
	}

	/**
	 * Handles an input's only cell where that is empty. It returns null to keep the
	 * default, and lets NaN stand for one number but never for a whole list.
	 */
	private long @Nullable [] emptyCell() {
		boolean isOneValue = this.rowShape == null || LongStream.of(this.rowShape).allMatch(length -> length == 1);
		if (this.optional && !(this.missingIsNaN && isOneValue)) {
			return null;
		}
		if (!isOneValue) {
			throw new InvalidInputException("The value is missing.", "");
		}
		return appendPlain(null);
	}

	/** Adds a value's elements, and returns its shape. */
	private long[] append(@Nullable Object value) {
		// A failing instanceof is slow for an interface, so usual values come first.
		if (value instanceof Number || value instanceof String || value instanceof Boolean) {
			return appendPlain(value);
		}
		if (value instanceof Tensor tensor) {
			this.elements.addAll(tensor);
			return tensor.shape().asArray();
		}
		if (!(value instanceof List<?> list)) {
			return appendPlain(value);
		}
		long[] inner = null;
		int length = list.size();
		for (int i = 0; i < length; i++) {
			Object part = list.get(i);
			long[] shape = (part instanceof Number) ? appendPlain(part) : append(part);
			if (inner != null && !Arrays.equals(inner, shape)) {
				throw new InvalidInputException("The lists differ in length or depth.", "");
			}
			inner = shape;
		}
		long[] outer = new long[(inner == null) ? 1 : inner.length + 1];
		System.arraycopy(Objects.requireNonNullElse(inner, SCALAR), 0, outer, 1, outer.length - 1);
		outer[0] = length;
		return outer;
	}

	private long[] appendPlain(@Nullable Object value) {
		this.elements.add(value);
		return SCALAR;
	}

	/**
	 * A lone value or a flat list takes the row's shape. Nested lists must have it
	 * already, since they might be transposed.
	 */
	private long[] fit(long[] given) {
		long[] wanted = this.rowShape;
		if (wanted == null || Arrays.equals(wanted, given)) {
			return (wanted == null) ? given : wanted;
		}
		if (wanted.length == given.length
				&& IntStream.range(0, given.length).allMatch(axis -> wanted[axis] < 0 || wanted[axis] == given[axis])) {
			return given;
		}
		long count = (given.length == 0) ? 1 : given[0];
		long known = LongStream.of(wanted).filter(length -> length >= 0).reduce(1, (a, b) -> a * b);
		long open = LongStream.of(wanted).filter(length -> length < 0).count();
		if (given.length <= 1 && ((open == 0) ? count == known : open == 1 && known > 0 && count % known == 0)) {
			return LongStream.of(wanted).map(length -> (length < 0) ? count / known : length).toArray();
		}
		throw new InvalidInputException("The value has the shape %s, but a row of the input '%s' has %s."
			.formatted(Arrays.toString(given), this.spec.name(), Arrays.toString(wanted)), "");
	}

}
