/**
 * Batching: one mechanism for streams, clients and HTTP. It never changes an answer and
 * never waits.
 */
@NullMarked
package io.tensorflux.reactive.internal.batch;

import org.jspecify.annotations.NullMarked;
