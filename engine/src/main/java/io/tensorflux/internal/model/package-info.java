/** SavedModels: finding them, loading them, and serving them by name. */
@NullMarked
package io.tensorflux.internal.model;

import org.jspecify.annotations.NullMarked;
