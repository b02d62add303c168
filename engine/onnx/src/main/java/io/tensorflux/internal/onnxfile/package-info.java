/**
 * Serves a user's {@code model.onnx}. It reads the file, guards the ops that could end
 * the process, and proves whether rows are independent.
 */
@NullMarked
package io.tensorflux.internal.onnxfile;

import org.jspecify.annotations.NullMarked;
