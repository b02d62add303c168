/**
 * Reads and writes tensors in the JSON of TF Serving and of the Open Inference Protocol.
 */
@NullMarked
package io.tensorflux.codecs.internal.json;

import org.jspecify.annotations.NullMarked;
