package io.tensorflux.internal.bounds;

/** The rules for ops whose kernels trust an axis, an index, a stride or a block size. */
final class IndexBounds {

	private IndexBounds() {
	}

	static void addTo(BoundRule.Table table) {
	}

}
