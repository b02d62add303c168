package io.tensorflux.internal.rows;

/**
 * What is known about a value beyond its {@link TensorFacts.Dependence}. Roles let the
 * pass follow idioms that leave row-wise values for a few ops, and then come back to
 * them.
 */
enum Role {

	NONE,

	/** A lookup table from scalars to scalars. */
	TABLE,

	/** A list of tensors to which nothing has been written. */
	EMPTY_LIST,

	/** A list whose element i was written in round i of a loop over the rows. */
	MAPPED_LIST,

	/** In a loop over the rows: the number of the present row. */
	COUNTER,

	/** The counter plus one. */
	NEXT_COUNTER,

	/** Whether the counter is below the number of rows. */
	ROWS_REMAIN,

	/** A boolean that is true for a batch exactly if it is true for each row alone. */
	FOR_ALL_ROWS,

	/** The largest element of all rows, or that less a fixed number. */
	LARGEST,

	/** The smallest element of all rows. */
	SMALLEST,

	/** A number that is not below the value's source. */
	AT_LEAST,

	/** Whether the batch has more than one row. */
	SEVERAL_ROWS,

	/** The lesser of the number of rows and the source, a second axis's length. */
	SHORTER_AXIS,

	/** Whether the {@link #SHORTER_AXIS} has the length one. */
	SWAP_IS_RESHAPE,

	/** An order of axes that swaps the first two, unless {@link #SWAP_IS_RESHAPE}. */
	SWAP,

	/** The elements of the source in their order, but in a shape that is not known. */
	SWAPPED,

	/** Some of the row numbers. The source has the lengths of all such parts. */
	PART,

	/** A floating-point constant that is zero. */
	ZERO,

	/** Integers that are all one. */
	ONES,

	/** Booleans that are all true. */
	ALL_TRUE,

	/**
	 * Indices, such as those of a sparse tensor. Along the last axis, each starts with
	 * its row's number, and the rest of it depends on that row alone.
	 */
	INDICES,

	/** A matrix of {@link #INDICES}, transposed. */
	INDEX_COLUMNS,

	/** For each item, a place in the source that holds a value of the item's own row. */
	PLACES,

	/** Rows that are filled up to the longest with the source. */
	PADDED,

	/** How many items each row has. */
	LENGTHS,

	/** Where each row's items start, and then where the last row's end. */
	SPLITS,

	/** The splits without the last. */
	STARTS,

	/** The splits without the first. */
	LIMITS,

	/** In {@code tf.repeat}: the numbers from zero up to the longest row's length. */
	POSITIONS,

	/** In {@code tf.repeat}: for each row and position, whether it has such an item. */
	MASK,

	/** In {@code tf.repeat}: the source, with each row repeated for each position. */
	REPEATED,

	/** In {@code tf.repeat}: the places at which the flattened mask is true. */
	PICKS

}
