package io.tensorflux.internal.bounds;

import java.util.List;

import org.tensorflow.proto.TensorShapeProto;

import static io.tensorflux.internal.bounds.BoundRule.Kind.BUFFERS;
import static io.tensorflux.internal.bounds.BoundedCall.product;

/** The rule for datasets that are told how many elements to hold at once. */
final class DatasetBounds {

	/** The names that these ops have for the number of elements. */
	static final List<String> COUNTS = List.of("batch_size", "buffer_size", "window_size", "size");

	/** What TensorFlow needs to hold one tensor of an element, beside its values. */
	private static final int HOLDER_BYTES = 256;

	private DatasetBounds() {
	}

	static void addTo(BoundRule.Table table) {
		table.add(BUFFERS, """
				BatchDataset BatchDatasetV2 ParallelBatchDataset PaddedBatchDataset PaddedBatchDatasetV2
				MapAndBatchDataset DenseToSparseBatchDataset SlidingWindowDataset WindowDataset PrefetchDataset
				ShuffleDataset ShuffleDatasetV2 ShuffleDatasetV3 ShuffleAndRepeatDataset ShuffleAndRepeatDatasetV2""",
				op -> elements(op) * bytesOfAnElement(op));
	}

	/**
	 * -1 lets TensorFlow choose, but -2 asks for the whole of a dataset that may be
	 * endless.
	 */
	private static double elements(BoundedCall op) {
		String name = COUNTS.stream().filter(op::has).findFirst().orElseThrow();
		op.requireWithin(name, -1, Double.MAX_VALUE);
		return op.in(name).number(0);
	}

	/** An axis that is open, as the batch's own is, counts as one. */
	private static double bytesOfAnElement(BoundedCall op) {
		List<TensorShapeProto> shapes = op.attribute("output_shapes").getList().getShapeList();
		double bytes = 0;
		for (int i = 0; i < shapes.size(); i++) {
			double values = product(
					shapes.get(i).getDimList().stream().mapToDouble(dim -> (double) dim.getSize()).toArray());
			if (op.has("padded_shapes")) {
				values = Math.max(values, product(op.perAxis(op.list("padded_shapes").get(i), "padded_shapes")));
			}
			bytes += HOLDER_BYTES + values * BoundedOp
				.bytesOf(op.attribute(op.has("padded_shapes") ? "Toutput_types" : "output_types").getList().getType(i));
		}
		return bytes;
	}

}
