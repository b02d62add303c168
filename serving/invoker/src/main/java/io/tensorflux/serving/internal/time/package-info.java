/** The clock and the timers of serving, which tests replace. */
@NullMarked
package io.tensorflux.serving.internal.time;

import org.jspecify.annotations.NullMarked;
