package io.tensorflux.internal.rows;

/**
 * A number that depends on the batch. An op such as {@code StringSplitV2} gives each row
 * its own number of items, and puts the items of all rows on one axis. We call that a
 * layout.
 *
 * @param layout which layout it belongs to, or zero for the rows themselves
 */
record BatchExtent(Kind kind, long layout) {

	enum Kind {

		/** The rows of the batch. */
		ROWS,

		/** The items of all rows together. */
		ITEMS,

		/** The items of all rows together, where each row has at least one. */
		FILLED_ITEMS,

		/** The items of the row that has most. */
		LONGEST,

		/** Anything else. */
		VARYING

	}

}
