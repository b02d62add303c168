/** What the API and the rest of the engine share to set a context up. */
@NullMarked
package io.tensorflux.internal.setup;

import org.jspecify.annotations.NullMarked;
