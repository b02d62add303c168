/** The context, which puts the parts of the engine together. */
@NullMarked
package io.tensorflux.internal.context;

import org.jspecify.annotations.NullMarked;
