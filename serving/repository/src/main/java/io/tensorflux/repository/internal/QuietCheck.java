package io.tensorflux.repository.internal;

/** How to decide that the files of a version have stopped changing. */
enum QuietCheck {

	/**
	 * They were seen unchanged for the quiet period. A file server's clock cannot fool
	 * this.
	 */
	OBSERVED,

	/** Their own times count too, since at start-up nothing has been seen yet. */
	FILE_TIMES,

	/** The caller vouches that they are complete. */
	NONE

}
