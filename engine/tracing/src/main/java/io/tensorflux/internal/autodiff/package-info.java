/**
 * Gradients, by walking the record backwards. Every rule is written here in ordinary ops,
 * so it serves traces and eager scopes alike and can be differentiated again.
 */
@NullMarked
package io.tensorflux.internal.autodiff;

import org.jspecify.annotations.NullMarked;
