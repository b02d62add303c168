/** Scores the records of one topic into another. */
@NullMarked
package io.tensorflux.kafka.internal;

import org.jspecify.annotations.NullMarked;
