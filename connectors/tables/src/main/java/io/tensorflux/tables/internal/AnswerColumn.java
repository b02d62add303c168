package io.tensorflux.tables.internal;

import java.io.Serializable;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.tensorflux.ConfigurationException;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.codecs.spi.Utf8;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.tables.internal.AnswerColumn.Kind;

/**
 * An output as a column. Its cells are plain Java values, or nested lists of them.
 *
 * @param output the output's name
 * @param rank how deep its lists are, or -1 if the signature does not say
 */
public record AnswerColumn(String name, String output, Kind kind, int rank) implements Serializable {

	/** Returns a column for each output. A name that is taken gains {@code _answer}. */
	static List<AnswerColumn> of(List<TensorSpec> outputs, Collection<String> taken) {
		Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
		names.addAll(taken);
		List<AnswerColumn> columns = new ArrayList<>();
		for (TensorSpec output : outputs) {
			String name = output.name();
			while (!names.add(name)) {
				name += "_answer";
			}
			columns
				.add(new AnswerColumn(name, output.name(), kind(output), Rows.rowOf(output).shape().numDimensions()));
		}
		return columns;
	}

	/** Returns how deep the lists of {@link #typed} are. An unknown rank is flat. */
	public int typedRank() {
		return (this.rank < 0) ? 1 : this.rank;
	}

	/** Returns a cell for a column that has a type, or throws if it cannot hold it. */
	public Object typed(Object cell) {
		if (this.rank == 0 && (cell instanceof Number || cell instanceof Boolean)) {
			return cell;
		}
		if (this.kind == Kind.TEXT && flatten(cell).anyMatch(byte[].class::isInstance)) {
			throw new InvalidInputException(
					"The output '" + this.output + "' is not UTF-8, which a column of text cannot hold.",
					"End the name of a binary output in _bytes.");
		}
		if (this.rank < 0) {
			return flatten(cell).toList();
		}
		int depth = 0;
		Object inner = cell;
		for (; inner instanceof List<?> list && !list.isEmpty(); inner = list.get(0)) {
			depth++;
		}
		if ((inner instanceof List) ? depth >= this.rank : depth != this.rank) {
			throw new InvalidInputException(
					"The output '" + this.output + "' does not have the rank that its signature gives a row.",
					"Export the model with one row of each output for each row of the inputs.");
		}
		return cell;
	}

	/** Returns a tensor as a cell. For a batch, that is the list of its rows' cells. */
	Object cell(Tensor tensor) {
		if (tensor.isRagged()) {
			return IntStream.range(0, tensor.dim(0)).mapToObj(row -> cell(tensor.row(row))).toList();
		}
		return nest(elements(tensor), tensor, 0, 0);
	}

	private static Object nest(IntFunction<Object> elements, Tensor tensor, int axis, int index) {
		if (axis == tensor.rank()) {
			return elements.apply(index);
		}
		Object[] parts = new Object[tensor.dim(axis)];
		Arrays.setAll(parts, part -> nest(elements, tensor, axis + 1, index * parts.length + part));
		return Arrays.asList(parts);
	}

	private IntFunction<Object> elements(Tensor tensor) {
		return switch (this.kind) {
			case BOOLEAN -> {
				boolean[] values = tensor.toBooleanArray();
				yield index -> values[index];
			}
			case INT -> {
				int[] values = tensor.toIntArray();
				yield index -> values[index];
			}
			case LONG, UNSIGNED_LONG -> {
				long[] values = tensor.toLongArray();
				yield (this.kind == Kind.LONG) ? index -> values[index]
						: index -> new BigDecimal(Long.toUnsignedString(values[index]));
			}
			case FLOAT -> {
				float[] values = tensor.toFloatArray();
				yield index -> values[index];
			}
			case DOUBLE -> {
				double[] values = tensor.toDoubleArray();
				yield index -> values[index];
			}
			case TEXT, BYTES -> {
				byte[][] values = tensor.toByteStrings();
				yield (this.kind == Kind.BYTES) ? index -> values[index] : index -> Utf8.textIfPossible(values[index]);
			}
		};
	}

	private static Stream<Object> flatten(Object cell) {
		return (cell instanceof List<?> list) ? list.stream().flatMap(AnswerColumn::flatten) : Stream.of(cell);
	}

	private static Kind kind(TensorSpec output) {
		return switch (Objects.requireNonNull(output.type())) {
			case BOOL -> Kind.BOOLEAN;
			case INT8, INT16, INT32, UINT8, UINT16 -> Kind.INT;
			case INT64, UINT32 -> Kind.LONG;
			case UINT64 -> Kind.UNSIGNED_LONG;
			case FLOAT16, BFLOAT16, FLOAT32 -> Kind.FLOAT;
			case FLOAT64 -> Kind.DOUBLE;
			case STRING -> output.name().endsWith("_bytes") ? Kind.BYTES : Kind.TEXT;
			case COMPLEX64,
					COMPLEX128 ->
				throw new ConfigurationException(
						"The output '" + output.name() + "' is complex, which a column cannot hold.",
						"Export its real and imaginary parts.");
		};
	}

	/**
	 * The Java types of values. An unsigned long is a {@code BigDecimal}, and a text that
	 * is not UTF-8 is its bytes.
	 */
	public enum Kind {

		BOOLEAN, INT, LONG, UNSIGNED_LONG, FLOAT, DOUBLE, TEXT, BYTES

	}

}
