package io.tensorflux.spark;

import java.util.List;
import java.util.Objects;

import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;
import scala.collection.Seq;
import scala.jdk.javaapi.CollectionConverters;

import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.tables.internal.AnswerColumn;
import io.tensorflux.tables.internal.ColumnBinding;
import io.tensorflux.tables.internal.TableRow;

/** Converts between Spark's types and values and those of tensors. */
final class SparkTypes {

	private static final int DIGITS_OF_UINT64 = 20;

	private SparkTypes() {
	}

	/**
	 * Throws if no value of a column could suit its input. Lengths and ranges are checked
	 * for each row.
	 */
	static void check(List<TensorSpec> inputs, ColumnBinding binding, StructType schema) {
		for (int i = 0; i < inputs.size(); i++) {
			TensorSpec input = inputs.get(i);
			List<Integer> columns = binding.columnsByInput().get(i);
			for (int column : columns) {
				DataType type = schema.fields()[column].dataType();
				if (!suits(type, input, columns.size())) {
					throw new InvalidInputException("The %s is %s, which the input %s cannot take."
						.formatted(binding.describe(column), type.simpleString(), input),
							"Cast it, or choose other columns with withColumns.");
				}
			}
		}
	}

	static DataType of(AnswerColumn column) {
		DataType type = switch (column.kind()) {
			case BOOLEAN -> DataTypes.BooleanType;
			case INT -> DataTypes.IntegerType;
			case LONG -> DataTypes.LongType;
			case UNSIGNED_LONG -> DataTypes.createDecimalType(DIGITS_OF_UINT64, 0);
			case FLOAT -> DataTypes.FloatType;
			case DOUBLE -> DataTypes.DoubleType;
			case TEXT -> DataTypes.StringType;
			case BYTES -> DataTypes.BinaryType;
		};
		for (int depth = 0; depth < column.typedRank(); depth++) {
			type = DataTypes.createArrayType(type, false);
		}
		return type;
	}

	static @Nullable Object toJava(@Nullable Object cell, DataType type) {
		if (cell == null || isPlain(cell)) {
			return cell;
		}
		if (!(type instanceof ArrayType array)) {
			return MlVector.isVector(type) ? new MlVector(cell, type) : cell;
		}
		List<?> list = CollectionConverters.asJava((Seq<?>) cell);
		return (list.isEmpty() || isPlain(list.get(0))) ? list
				: list.stream().map(element -> toJava(element, array.elementType())).toList();
	}

	static Object toSpark(Object cell) {
		return (!isPlain(cell) && cell instanceof List<?> list) ? list.stream().map(SparkTypes::toSpark).toArray()
				: cell;
	}

	/** A sparse vector counts with its zeros, which its tensor will have. */
	static long bytesOf(@Nullable Object cell, DataType type) {
		if (type instanceof ArrayType array && cell instanceof Seq<?> seq && !seq.isEmpty()) {
			return seq.length() * bytesOf(seq.head(), array.elementType());
		}
		return TableRow.bytesOf((cell != null && MlVector.isVector(type)) ? new MlVector(cell, type) : cell);
	}

	/** Lets the usual values skip an instanceof for an interface, which is slow. */
	private static boolean isPlain(@Nullable Object cell) {
		return cell instanceof Number || cell instanceof String || cell instanceof Boolean;
	}

	private static boolean suits(DataType column, TensorSpec input, int columns) {
		DataType element = column;
		int depth = 0;
		for (; element instanceof ArrayType array; element = array.elementType()) {
			depth++;
		}
		if (MlVector.isVector(element)) {
			element = DataTypes.DoubleType;
			depth++;
		}
		Shape row = Rows.rowOf(input).shape();
		boolean shapeSuits = (columns > 1) ? depth == 0 : row.isUnknown() || depth == row.numDimensions()
				|| (depth == 1 && row.numDimensions() > 1) || (depth == 0 && row.size() <= 1);
		return shapeSuits && switch (Objects.requireNonNull(input.type())) {
			case STRING -> element instanceof StringType || element instanceof BinaryType;
			case BOOL -> element instanceof BooleanType || element instanceof NumericType;
			case COMPLEX64, COMPLEX128 -> false;
			default -> element instanceof NumericType;
		};
	}

}
