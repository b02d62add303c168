package io.tensorflux.reactive.internal.batch;

import org.jspecify.annotations.Nullable;

/**
 * Whether a function's rows may share a batch.
 *
 * @param batched the verdict, or null while there is none
 * @param reason why
 */
public record BatchingState(@Nullable Boolean batched, String reason) {
}
