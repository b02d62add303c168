package io.tensorflux.internal.graph;

/**
 * What a session must know about a graph to run it safely.
 *
 * @param fitsJavaStack whether it can run on a Java thread without overflowing its stack
 * @param keepsNoInput whether it holds no reference to an input after a call, as a
 * variable, a queue or XLA would. Only then can input buffers be reused.
 * @param loopThreads how many threads of a pool one call can hold for ever, or
 * {@link #ANY_NUMBER}
 */
public record GraphTraits(GraphKind kind, boolean fitsJavaStack, boolean keepsNoInput, int loopThreads) {

	/** The threads of a graph whose loops cannot be counted. */
	public static final int ANY_NUMBER = Integer.MAX_VALUE;

	/** Describes a graph whose loops, if it has any, have not been counted. */
	public GraphTraits(GraphKind kind, boolean fitsJavaStack, boolean keepsNoInput) {
		this(kind, fitsJavaStack, keepsNoInput, (kind == GraphKind.LOOPS) ? ANY_NUMBER : 0);
	}

}
