package io.tensorflux.internal.onnx;

/**
 * A box within a constant matrix. A vector counts as a matrix of one row.
 *
 * @param tensor the whole constant
 */
record WeightBlock(String tensor, long row, long rows, long column, long columns) {

	/** Stands for a bias that a layer lacks. */
	static final WeightBlock NONE = new WeightBlock("", 0, 0, 0, 0);

	WeightBlock rows(Cut.Range range) {
		return new WeightBlock(this.tensor, this.row + range.from(), range.length(), this.column, this.columns);
	}

	WeightBlock columns(Cut.Range range) {
		return new WeightBlock(this.tensor, this.row, this.rows, this.column + range.from(), range.length());
	}

}
