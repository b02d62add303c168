/** The second back end. It translates the regions of a frozen graph into ONNX's ops. */
@NullMarked
package io.tensorflux.internal.onnx;

import org.jspecify.annotations.NullMarked;
