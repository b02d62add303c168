/** Scores rows of named columns, as files and Spark have them. */
@NullMarked
package io.tensorflux.tables.spi;

import org.jspecify.annotations.NullMarked;
