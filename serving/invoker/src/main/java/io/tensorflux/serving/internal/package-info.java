/**
 * The invoker and its scheduler: queues, batches, deadlines and cancellation. Batching
 * never changes an answer and never waits for more rows.
 */
@NullMarked
package io.tensorflux.serving.internal;

import org.jspecify.annotations.NullMarked;
