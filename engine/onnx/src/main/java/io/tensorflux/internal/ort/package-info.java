/**
 * The only package that touches ONNX Runtime. It opens graphs that are in ONNX's format,
 * and runs them.
 */
@NullMarked
package io.tensorflux.internal.ort;

import org.jspecify.annotations.NullMarked;
