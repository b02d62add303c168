package io.tensorflux.internal.graph;

/** How long a graph can keep its caller waiting. */
public enum GraphKind {

	/** Each op runs once and none waits. It cannot be stopped, but it ends. */
	STRAIGHT,

	/** It may wait for something, such as a queue, without holding a thread. */
	WAITS,

	/** It may hold a thread for ever. */
	LOOPS

}
