/** What the tests and the benchmarks share. */
@NullMarked
package io.tensorflux.acceptance;

import org.jspecify.annotations.NullMarked;
