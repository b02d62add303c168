package io.tensorflux.internal.ort;

import java.util.List;

/**
 * What must be known about an ONNX graph to call it.
 *
 * @param inputs the name for each argument of a call. An empty name marks one that the
 * graph does not read.
 * @param outputs the distinct names of the results
 * @param work about how many multiplications one row takes
 * @param mayLoop whether the time of a call can depend on its values, and not only on its
 * sizes
 */
public record OrtGraphInfo(List<String> inputs, List<String> outputs, long work, boolean mayLoop) {
}
