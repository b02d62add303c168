package io.tensorflux.internal.bounds;

import java.util.stream.IntStream;

import static io.tensorflux.internal.bounds.BoundRule.Kind.READS;
import static io.tensorflux.internal.bounds.BoundRule.Kind.TRUSTS;
import static io.tensorflux.internal.bounds.BoundedCall.product;

/** The rules for ops whose kernels trust an axis, an index, a stride or a block size. */
final class IndexBounds {

	private IndexBounds() {
	}

	static void addTo(BoundRule.Table table) {
		table.require(TRUSTS, "Transpose ConjugateTranspose", op -> {
			double[] order = op.perAxis(op.in("perm"), "perm");
			// The kernel takes a negative axis only if nothing moves.
			if (IntStream.range(0, order.length)
				.anyMatch(axis -> order[axis] != axis && order[axis] != axis - order.length)) {
				op.requireWithin("perm", 0, Integer.MAX_VALUE);
			}
		});
		table.require(TRUSTS, "Slice", op -> {
			op.requireWithin("begin", 0, 0x1p61);
			op.requireWithin("size", -1, 0x1p61);
		});
		// An empty tensor fits any shape with a zero, and a sum of it is not empty.
		table.add(TRUSTS, "Reshape", op -> {
			double[] shape = op.perAxis(op.in("shape"), "shape");
			return (op.in("tensor").count() == 0) ? op.result(product(shape)) : 0;
		});
		table.require(TRUSTS, "BatchToSpace BatchToSpaceND", op -> op.requireWithin("crops", 0, Integer.MAX_VALUE));
		table.require(READS, "BlockLSTM BlockLSTMV2 BlockLSTMGrad BlockLSTMGradV2", op -> {
			op.require(op.dims("x")[0] > 0, "got no steps in", "x");
			op.requireWithin("seq_len_max", 0, op.dims("x")[0]);
		});
		table.require(READS, "CropAndResizeGradBoxes", op -> op.requireWithin("boxes", -1e30, 1e30));
		table.require(READS, "CTCLoss CTCLossV2", op -> op.requireWithin("labels_indices", 0, Integer.MAX_VALUE));
		table.require(READS, "TensorListSplit", op -> op.requireWithin("lengths", 0, op.dims("tensor")[0]));
		table.require(READS, "SparseConcat", op -> op.list("shapes").forEach(shape -> op.sizes(shape, "shapes")));
	}

}
