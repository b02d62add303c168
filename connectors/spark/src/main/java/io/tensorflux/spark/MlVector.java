package io.tensorflux.spark;

import java.util.AbstractList;
import java.util.Arrays;
import java.util.Set;

import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.UserDefinedType;
import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.serving.spi.batch.Rows;

/**
 * The numbers of a dense or sparse vector of Spark ML. They are read from the struct that
 * Spark stores it as, so MLlib need not be on the class path. The zeros of a sparse one
 * take no memory here.
 */
final class MlVector extends AbstractList<Double> {

	private static final Set<String> TYPES = Set.of("org.apache.spark.ml.linalg.VectorUDT",
			"org.apache.spark.mllib.linalg.VectorUDT");

	private static final int SIZE = 1;

	private static final int INDICES = 2;

	private static final int VALUES = 3;

	private final int size;

	/** The positions of the values, in rising order, or null if the vector is dense. */
	private final int @Nullable [] indices;

	private final double[] values;

	@SuppressWarnings("unchecked")
	MlVector(Object vector, DataType type) {
		InternalRow struct = (InternalRow) ((UserDefinedType<Object>) type).serialize(vector);
		this.values = struct.getArray(VALUES).toDoubleArray();
		this.indices = struct.isNullAt(INDICES) ? null : struct.getArray(INDICES).toIntArray();
		this.size = (this.indices == null) ? this.values.length : struct.getInt(SIZE);
	}

	static boolean isVector(DataType type) {
		return type instanceof UserDefinedType && TYPES.contains(type.getClass().getName());
	}

	/** A sparse vector can be huge, so it is refused before its zeros are written out. */
	void requireNoLongerThan(TensorSpec input) {
		long wanted = Rows.rowOf(input).shape().size();
		if (wanted >= 0 && this.size > wanted) {
			throw new InvalidInputException("The vector's " + this.size + " values are too many for " + input + ".",
					"");
		}
	}

	@Override
	public Double get(int index) {
		int position = (this.indices == null) ? index : Arrays.binarySearch(this.indices, index);
		return (position < 0) ? 0.0 : this.values[position];
	}

	@Override
	public int size() {
		return this.size;
	}

}
