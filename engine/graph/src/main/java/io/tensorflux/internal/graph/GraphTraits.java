package io.tensorflux.internal.graph;

/**
 * What a session must know about a graph to run it safely.
 *
 * @param fitsJavaStack whether it can run on a Java thread without overflowing its stack
 * @param keepsNoInput whether it holds no reference to an input after a call, as a
 * variable, a queue or XLA would. Only then can input buffers be reused.
 */
public record GraphTraits(GraphKind kind, boolean fitsJavaStack, boolean keepsNoInput) {
}
