package io.tensorflux;

import java.util.List;

/** Works out the shape of a ragged tensor. */
final class RaggedRows {

	private RaggedRows() {
	}

	/**
	 * An axis on which the rows disagree gets -1. A row without entries says nothing
	 * about the axes within.
	 */
	static long[] dims(List<Tensor> rows) {
		Tensor first = rows.get(0);
		for (Tensor row : rows) {
			if (row.type() != first.type() || row.rank() != first.rank()) {
				throw new InvalidInputException("Cannot join " + first.describe() + " and " + row.describe() + ".",
						"Give all rows one type and one number of dimensions.");
			}
		}
		long[] dims = new long[first.rank() + 1];
		dims[0] = rows.size();
		List<Tensor> reaching = rows;
		for (int inner = 0; inner < first.rank(); inner++) {
			int axis = inner;
			long[] lengths = reaching.stream().mapToLong(row -> row.dim(axis)).distinct().limit(2).toArray();
			dims[axis + 1] = (lengths.length == 1) ? lengths[0] : -1;
			reaching = reaching.stream().filter(row -> row.dim(axis) != 0).toList();
		}
		return dims;
	}

}
