package io.tensorflux.repository.internal;

/** How to decide that the files of a version have stopped changing. */
enum QuietCheck {

	/** Polls saw no change for the quiet period, whatever the files' times say. */
	OBSERVED,

	/** The files' own times count too, since at start-up no poll has seen them yet. */
	FILE_TIMES,

	/** The caller vouches that the files are complete. */
	NONE

}
