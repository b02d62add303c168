package io.tensorflux.serving.spi.batch;

import org.jspecify.annotations.Nullable;

/**
 * Whether a function's rows may share a batch.
 *
 * @param batched the decision, or null while there is none
 * @param reason why
 */
public record BatchingStatus(@Nullable Boolean batched, String reason) {
}
