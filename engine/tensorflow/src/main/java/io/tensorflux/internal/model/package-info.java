/** SavedModels: loading them, and calling their signatures. */
@NullMarked
package io.tensorflux.internal.model;

import org.jspecify.annotations.NullMarked;
