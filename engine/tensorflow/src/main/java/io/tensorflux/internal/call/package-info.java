/**
 * What every function does around a call: checking its arguments, telling listeners, and
 * finding the user's source line for an error.
 */
@NullMarked
package io.tensorflux.internal.call;

import org.jspecify.annotations.NullMarked;
