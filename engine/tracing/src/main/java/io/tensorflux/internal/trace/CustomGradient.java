package io.tensorflux.internal.trace;

/**
 * The note on an {@code IdentityN} whose first input is a result, and whose others get
 * the user's gradients.
 *
 * @param rule turns the result's gradient into theirs
 */
public record CustomGradient(Block rule) {
}
