/** Tensorflux beside its peers. Every figure is a ratio measured in one run. */
@NullMarked
package io.tensorflux.benchmarks;

import org.jspecify.annotations.NullMarked;
