package io.tensorflux.internal.rows;

/**
 * What is known about a value beyond its {@link Value.Dependence}. Roles let the pass
 * follow idioms that leave row-wise values for a few ops, and then come back to them.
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

	/** The largest element of all rows. */
	LARGEST,

	/** The smallest element of all rows. */
	SMALLEST,

	/** A number that is not below the value's source. */
	AT_LEAST,

	/** The indices of a sparse tensor. Their first column holds row numbers. */
	INDICES,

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
