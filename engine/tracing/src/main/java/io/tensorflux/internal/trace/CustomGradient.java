package io.tensorflux.internal.trace;

/**
 * Marks an {@code IdentityN} whose first input is a result, and whose other inputs get
 * the user's gradients.
 *
 * @param rule turns the result's gradient into theirs
 */
public record CustomGradient(CodeBlock rule) {
}
