package io.tensorflux.internal.capi;

/**
 * How long a graph can keep its caller waiting, which decides where it runs and whether
 * it is watched.
 */
public enum Pace {

	/** Each op runs once and none waits. */
	STRAIGHT,
	/** It may wait for something, such as a queue, without holding a thread. */
	WAITS,
	/** It may hold a thread for ever. */
	LOOPS

}
