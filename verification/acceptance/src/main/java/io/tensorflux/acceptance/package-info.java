/** Child processes on loopback, for the tests and the benchmarks. */
@NullMarked
package io.tensorflux.acceptance;

import org.jspecify.annotations.NullMarked;
