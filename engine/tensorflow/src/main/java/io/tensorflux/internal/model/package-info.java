/**
 * SavedModels: loading them, calling their signatures, and preparing those for the
 * optimiser and for traces.
 */
@NullMarked
package io.tensorflux.internal.model;

import org.jspecify.annotations.NullMarked;
