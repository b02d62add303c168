package io.tensorflux.internal.optimize;

import java.util.List;

import io.tensorflux.internal.graph.Program;

/**
 * A {@link GraphRegion} as a program that TensorFlow can run.
 *
 * @param program takes the region's inputs, and then the resources
 * @param resources its large weights and its tables
 */
public record FrozenGraph(Program program, List<CapturedState> resources) {
}
