/** Scores a Spark Dataset with a SavedModel. */
@NullMarked
package io.tensorflux.spark;

import org.jspecify.annotations.NullMarked;
