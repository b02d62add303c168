/** Implements the conversion of values, and the reading and writing of JSON. */
@NullMarked
package io.tensorflux.codecs.internal;

import org.jspecify.annotations.NullMarked;
