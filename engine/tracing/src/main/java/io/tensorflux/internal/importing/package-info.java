/**
 * Replays the graph of a model or a trace into a recorder, as if the user had written its
 * ops.
 */
@NullMarked
package io.tensorflux.internal.importing;

import org.jspecify.annotations.NullMarked;
