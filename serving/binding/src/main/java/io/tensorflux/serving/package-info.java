/** Lets an application choose the tags of the observations and timers of its calls. */
@NullMarked
package io.tensorflux.serving;

import org.jspecify.annotations.NullMarked;
