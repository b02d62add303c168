package io.tensorflux.internal.repository;

/** How a round decides that a folder has been quiet for long enough. */
enum Haste {

	/** By having seen no change, which a file server's clock cannot fool. */
	POLL,

	/** Also by the times of its files, since nothing has been seen yet. */
	START_UP,

	/** The caller vouches for the files. */
	NOW

}
