package io.tensorflux.internal.trace;

/**
 * Marks an {@code IdentityN} whose first input is a result. The user's rule turns the
 * result's gradient into those of the other inputs.
 */
public record CustomGradient(CodeBlock rule) {
}
