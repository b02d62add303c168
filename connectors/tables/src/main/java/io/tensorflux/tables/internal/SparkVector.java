package io.tensorflux.tables.internal;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;

import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;

/** Reads the structure as which Spark stores an ML vector in Parquet and JSON. */
public final class SparkVector {

	private static final Set<String> FIELDS = Set.of("type", "size", "indices", "values");

	/** A few bytes can claim any size, so it is limited as a row of text is. */
	private static final int MAX_SIZE = 1 << 22;

	private SparkVector() {
	}

	public static boolean is(Map<?, ?> cell) {
		return cell.get("type") instanceof Number && cell.get("values") instanceof List
				&& cell.keySet().stream().allMatch(key -> key != null && FIELDS.contains(key));
	}

	/** Returns all of a vector's values, with the zeros that a sparse one leaves out. */
	public static List<?> values(Map<?, ?> vector) {
		List<?> values = (vector.get("values") instanceof List<?> list) ? list : List.of();
		if (whole(vector.get("type"), 1) == 1) {
			return values;
		}
		int size = whole(vector.get("size"), MAX_SIZE);
		if (whole(vector.get("type"), 1) != 0 || size < 0 || !(vector.get("indices") instanceof List<?> indices)
				|| indices.size() != values.size()) {
			throw broken();
		}
		@Nullable Object[] dense = new Object[size];
		Arrays.fill(dense, 0.0);
		int last = -1;
		for (int i = 0; i < indices.size(); i++) {
			int index = whole(indices.get(i), size - 1);
			if (index <= last) {
				throw broken();
			}
			dense[index] = values.get(i);
			last = index;
		}
		return Arrays.asList(dense);
	}

	/** Returns the memory that a sparse vector takes once it has its zeros, or 0. */
	static long filledBytes(Map<?, ?> cell) {
		return is(cell) ? (long) Double.BYTES * Math.max(0, whole(cell.get("size"), MAX_SIZE)) : 0;
	}

	/** Returns a whole number from 0 to that limit, and -1 for anything else. */
	private static int whole(@Nullable Object value, int most) {
		double number = (value instanceof Number given) ? given.doubleValue() : -1;
		return (number >= 0 && number <= most && number == (int) number) ? (int) number : -1;
	}

	private static InvalidInputException broken() {
		return new InvalidInputException("This is no vector of Spark's.",
				"A sparse one has the type 0, a size of up to " + MAX_SIZE
						+ ", and a rising index below that size for each value.");
	}

}
