/**
 * What every function does around a call: checking its arguments and telling listeners.
 */
@NullMarked
package io.tensorflux.internal.call;

import org.jspecify.annotations.NullMarked;
