/** The model server: the starter, a web stack and defaults. */
@NullMarked
package io.tensorflux.server;

import org.jspecify.annotations.NullMarked;
