package io.tensorflux.internal.bounds;

import java.util.List;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import com.google.protobuf.ByteString;

import static io.tensorflux.internal.bounds.BoundRule.Kind.GROWS;
import static io.tensorflux.internal.bounds.BoundRule.Kind.READS;
import static io.tensorflux.internal.bounds.BoundedCall.product;
import static io.tensorflux.internal.bounds.BoundedCall.productFrom;

/** The rules for ops on segments, and on sparse and ragged tensors. */
final class SparseBounds {

	private SparseBounds() {
	}

	static void addTo(BoundRule.Table table) {
		addSegments(table);
		addSparse(table);
		addRagged(table);
		table.add(READS, "SparseCross SparseCrossV2 SparseCrossHashed RaggedCross", SparseBounds::crosses);
	}

	private static void addSegments(BoundRule.Table table) {
		table.add(GROWS, """
				SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum SparseSegmentMean SparseSegmentSqrtN
				SparseSegmentSum""", op -> rows(op, op.in("segment_ids").largest() + 1));
		table.add(GROWS, """
				SegmentMaxV2 SegmentMinV2 SegmentProdV2 SegmentSumV2 SparseSegmentMeanWithNumSegments
				SparseSegmentSqrtNWithNumSegments SparseSegmentSumWithNumSegments""",
				op -> rows(op, op.size("num_segments")));
		table.add(GROWS, "SparseSegmentMeanGrad SparseSegmentSqrtNGrad SparseSegmentSumGrad",
				op -> rows(op, op.size("output_dim0")));
		table.add(GROWS,
				"UnsortedSegmentJoin UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum",
				op -> op.result(op.size("num_segments") * productFrom(op.in(0).dims(), op.dims("segment_ids").length)));
	}

	private static double rows(BoundedCall op, double count) {
		return op.result(count * productFrom(op.in(0).dims(), 1));
	}

	private static void addSparse(BoundRule.Table table) {
		table.add(GROWS, "SparseToDense", op -> op.copies(product(op.sizes("output_shape")), "default_value"));
		table.add(READS, "SparseFillEmptyRows", op -> {
			double[] shape = op.sizes("dense_shape");
			return Math.max(op.result(shape[0] * shape.length), op.copies(shape[0], "default_value"));
		});
		table.add(READS, "SparseReduceMax SparseReduceSum", op -> {
			double[] shape = sparseShape(op, "input_indices", "input_shape");
			for (double axis : op.perAxis(op.in("reduction_axes"), "reduction_axes")) {
				op.require(axis >= -shape.length && axis < shape.length, "got an axis out of range in",
						"reduction_axes");
				shape[Math.floorMod((int) axis, shape.length)] = 1;
			}
			return op.result(product(shape));
		});
		table.add(GROWS, "SparseTensorDenseMatMul",
				op -> op.result(Math.max(1, op.sizes("a_shape")[op.attribute("adjoint_a").getB() ? 1 : 0])
						* Math.max(1, op.dims("b")[op.attribute("adjoint_b").getB() ? 0 : 1])));
		table.add(READS, "SparseBincount", op -> {
			double[] shape = sparseShape(op, "indices", "dense_shape");
			op.requireWithin("values", 0, Double.POSITIVE_INFINITY);
			return op.result(((shape.length > 1) ? product(shape, 0, 1) : 1) * Math.max(1, op.size("size")));
		});
		// The kernel keeps a hash table for each row.
		table.add(READS, "SparseCountSparseOutput", op -> {
			double[] shape = sparseShape(op, "indices", "dense_shape");
			return (shape.length > 1) ? 64 * shape[0] : 0;
		});
		table.add(READS, "SetSize", op -> {
			double[] shape = sparseShape(op, "set_indices", "set_shape");
			return op.result(product(shape, 0, shape.length - 1));
		});
		// Each row becomes three tensors.
		table.add(READS, "SerializeManySparse AddManySparseToTensorsMap",
				op -> 3 * 64 * sparseShape(op, "sparse_indices", "sparse_shape")[0]);
		table.add(READS, "SparseTensorToCSRSparseMatrix", op -> {
			double[] shape = sparseShape(op, "indices", "dense_shape");
			return Integer.BYTES * product(shape, 0, shape.length - 1);
		});
		table.add(READS, "EditDistance", op -> {
			double[] shape = ShapeProductBounds.broadcastDims(op.sizes("hypothesis_shape"), op.sizes("truth_shape"));
			return op.result(product(shape, 0, shape.length - 1));
		});
	}

	/**
	 * Returns the dense shape of a sparse tensor, once its indices are seen to fit it.
	 */
	static double[] sparseShape(BoundedCall op, String indices, String shape) {
		return sparseShape(op, op.in(indices), op.in(shape), shape);
	}

	static double[] sparseShape(BoundedCall op, OpInput indices, OpInput shape, String name) {
		double[] sizes = op.sizes(shape, name);
		op.require(product(sizes) < 0x1p63, "got more elements than can be counted in", name);
		op.require(sizes.length > 0 && indices.dims().length == 2 && indices.dims()[1] == sizes.length,
				"got indices that do not have one column for each axis of", name);
		for (int i = indices.count() - 1; i >= 0; i--) {
			double index = indices.number(i);
			// Beyond 2^53, a double cannot tell the last index from the length.
			op.require(index >= 0
					&& (index < sizes[i % sizes.length] || (index > 0x1p53 && index == sizes[i % sizes.length])),
					"got an index that lies outside", name);
		}
		return sizes;
	}

	private static void addRagged(BoundRule.Table table) {
		table.add(GROWS, "RaggedTensorToTensor", SparseBounds::raggedToDense);
		table.add(READS, "RaggedFillEmptyRows",
				op -> Math.max(op.result(op.size("nrows")), op.copies(op.size("nrows"), "default_value")));
		table.add(GROWS, "RaggedBincount", op -> op.result(product(op.dims("splits")) * op.size("size")));
		table.add(READS, "RaggedRange", op -> {
			int rows = IntStream.range(0, 3)
				.map(i -> (op.in(i).dims().length == 0) ? -1 : op.in(i).count())
				.max()
				.orElse(0);
			double steps = 0;
			for (int row = 0; row < Math.abs(rows); row++) {
				steps += DenseBounds.steps(op, row);
			}
			return op.copies(steps, "starts");
		});
		table.add(READS, "RaggedGather", op -> {
			OpInput indices = op.in("indices");
			List<OpInput> levels = op.list("params_nested_splits");
			double items = 0;
			double splitBytes = 0;
			for (int i = indices.count() - 1; i >= 0; i--) {
				double from = indices.number(i);
				double to = from + 1;
				op.require(from >= 0 && to < levels.get(0).count(), "got an index out of range in", "indices");
				for (OpInput splits : levels) {
					splitBytes += Long.BYTES * Math.max(0, to - from);
					from = splits.number((int) from);
					to = splits.number((int) to);
				}
				items += Math.max(0, to - from);
			}
			return Math.max(splitBytes,
					op.copies(items * productFrom(op.dims("params_dense_values"), 1), "params_dense_values"));
		});
	}

	/** An axis that the shape leaves open is as long as its longest row. */
	private static double raggedToDense(BoundedCall op) {
		List<OpInput> partitions = op.list("row_partition_tensors");
		List<ByteString> kinds = op.attribute("row_partition_types").getList().getSList();
		double[] wanted = op.perAxis(op.in("shape"), "shape");
		IntToDoubleFunction given = axis -> (axis < wanted.length) ? wanted[axis] : -1;
		int first = kinds.get(0).toStringUtf8().equals("FIRST_DIM_SIZE") ? 1 : 0;
		double rows = (first == 1) ? partitions.get(0).number(0) : partitions.get(0).count() - 1;
		op.require(rows >= 0, "got a negative number of rows in", "row_partition_tensors");
		double cells = Math.max(1, (given.applyAsDouble(0) >= 0) ? given.applyAsDouble(0) : rows);
		int axis = 1;
		double[] values = op.dims("values");
		for (int i = first; i < partitions.size(); i++, axis++) {
			OpInput partition = partitions.get(i);
			boolean areSplits = kinds.get(i).toStringUtf8().equals("ROW_SPLITS");
			double items = (i + 1 < partitions.size()) ? partitions.get(i + 1).count() : values[0];
			op.require(partition.divides(items, areSplits), "got rows that do not fit its values in",
					"row_partition_tensors");
			cells *= Math.max(1,
					(given.applyAsDouble(axis) >= 0) ? given.applyAsDouble(axis) : partition.longestRow(areSplits));
		}
		for (int inner = 1; inner < values.length; inner++, axis++) {
			cells *= Math.max(1, Math.max(values[inner], given.applyAsDouble(axis)));
		}
		return Math.max(Long.BYTES * rows, op.copies(cells, "default_value"));
	}

	/** A row has one value for each way to choose an item from each of its features. */
	private static double crosses(BoundedCall op) {
		List<OpInput> sparse = op.list(op.has("indices") ? "indices" : "sparse_indices");
		List<OpInput> shapes = op.list(op.has("shapes") ? "shapes" : "sparse_shape");
		List<OpInput> ragged = op.list("ragged_row_splits");
		List<OpInput> dense = op.list("dense_inputs");
		double rows = Stream
			.of(shapes.stream().mapToDouble(shape -> op.sizes(shape, "shapes")[0]),
					ragged.stream().mapToDouble(splits -> splits.count() - 1),
					dense.stream().mapToDouble(matrix -> matrix.dims()[0]))
			.flatMapToDouble(counts -> counts)
			.reduce(0, Math::max);
		double bytesOfRows = rows * Long.BYTES * (1 + 2 * sparse.size());
		if (bytesOfRows > op.limit()) {
			return bytesOfRows;
		}
		double inEachRow = dense.stream().mapToDouble(matrix -> matrix.dims()[1]).reduce(1, (a, b) -> a * b);
		int[] next = new int[sparse.size()];
		double crosses = 0;
		for (int row = 0; row < rows; row++) {
			double own = inEachRow;
			for (OpInput splits : ragged) {
				own *= Math.max(0, splits.number(row + 1) - splits.number(row));
			}
			for (int i = 0; i < next.length; i++) {
				int first = next[i];
				while (2 * next[i] < sparse.get(i).count() && sparse.get(i).number(2 * next[i]) == row) {
					next[i]++;
				}
				own *= next[i] - first;
			}
			crosses += own;
		}
		return Math.max(bytesOfRows, crosses * BoundedOp.STRING_CELL);
	}

}
