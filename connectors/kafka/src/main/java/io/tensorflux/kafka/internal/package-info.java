/**
 * Scores the records of one topic into another. The public classes are those that the
 * auto-configuration makes.
 */
@NullMarked
package io.tensorflux.kafka.internal;

import org.jspecify.annotations.NullMarked;
