/** The checks that a version of a model passes before it takes traffic. */
@NullMarked
package io.tensorflux.internal.admission;

import org.jspecify.annotations.NullMarked;
