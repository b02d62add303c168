/** Lets an application customise how its values are converted and its calls observed. */
@NullMarked
package io.tensorflux.serving;

import org.jspecify.annotations.NullMarked;
