/**
 * The recorder that sees every op, in a trace or in an eager scope, and compiles traces
 * to functions.
 */
@NullMarked
package io.tensorflux.internal.trace;

import org.jspecify.annotations.NullMarked;
