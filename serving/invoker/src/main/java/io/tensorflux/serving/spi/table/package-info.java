/** Scores rows of named columns, as files and Spark have them. */
@NullMarked
package io.tensorflux.serving.spi.table;

import org.jspecify.annotations.NullMarked;
