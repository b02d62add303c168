package io.tensorflux.internal.bounds;

import static io.tensorflux.internal.bounds.BoundRule.Kind.GROWS;
import static io.tensorflux.internal.bounds.BoundRule.Kind.READS;
import static io.tensorflux.internal.bounds.BoundedCall.product;

/**
 * The rules for tensor lists and arrays. Each of their places takes memory before it is
 * written, and one that never is reads as zeros.
 */
final class ListBounds {

	/**
	 * An empty place in a list takes 32 bytes. A loop copies the list, and stacking it
	 * makes a view of each place, in pieces too small for the allocator to refuse.
	 */
	private static final int LIST_PLACE = 128;

	/** The bytes of an empty place in an array of TensorFlow 1. */
	private static final int ARRAY_PLACE = 64;

	private ListBounds() {
	}

	static void addTo(BoundRule.Table table) {
		table.add(GROWS, "TensorListReserve", op -> Math.max(LIST_PLACE * op.size("num_elements"), oneElement(op)));
		table.add(GROWS, "TensorListResize", op -> LIST_PLACE * op.size("size"));
		table.add(GROWS, "TensorListSetItem",
				op -> op.attribute("resize_if_index_out_of_bounds").getB() ? LIST_PLACE * op.size("index") : 0);
		table.add(READS, "TensorListScatter TensorListScatterV2 TensorListScatterIntoExistingList", op -> {
			op.require(op.in("indices").smallest() >= 0, "got a negative index in", "indices");
			return LIST_PLACE * Math.max(op.in("indices").largest(),
					op.has("num_elements") ? op.in("num_elements").largest() : 0);
		});
		table.add(GROWS, "TensorListStack", op -> op.result(product(op.dims("input_handle")) * element(op)));
		table.add(GROWS, "TensorListGather", op -> op.result(product(op.dims("indices")) * element(op)));
		table.add(GROWS, "TensorListGetItem TensorListPopBack", ListBounds::oneElement);
		table.add(GROWS, "TensorListConcatV2", op -> {
			op.requireWithin("leading_dims", 0, Double.POSITIVE_INFINITY);
			return op
				.result(product(op.dims("input_handle")) * element(op) * Math.max(1, op.in("leading_dims").largest()));
		});
		table.add(GROWS, "TensorArray TensorArrayV2 TensorArrayV3", op -> ARRAY_PLACE * op.size("size"));
		table.add(GROWS, "TensorArrayWriteV2 TensorArrayWriteV3", op -> ARRAY_PLACE * op.size("index"));
		table.add(GROWS, "TensorArrayScatterV2 TensorArrayScatterV3", op -> ARRAY_PLACE * op.in("indices").largest());
	}

	private static double oneElement(BoundedCall op) {
		return element(op) * BoundedOp.bytesOf(op.attribute("element_dtype").getType());
	}

	/** An axis that is left open counts as one. */
	private static double element(BoundedCall op) {
		return product(op.perAxis(op.in("element_shape"), "element_shape"));
	}

}
