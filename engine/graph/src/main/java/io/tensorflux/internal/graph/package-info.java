/** Graphs as data: reading, analysing and editing TensorFlow's protocol buffers. */
@NullMarked
package io.tensorflux.internal.graph;

import org.jspecify.annotations.NullMarked;
