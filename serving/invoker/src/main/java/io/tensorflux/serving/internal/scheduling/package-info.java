/**
 * Queues, batches, deadlines and cancellation. Batching never changes an answer and never
 * waits for more rows.
 */
@NullMarked
package io.tensorflux.serving.internal.scheduling;

import org.jspecify.annotations.NullMarked;
