/** Scores files of rows, as a Flux source, operator and sink. */
@NullMarked
package io.tensorflux.files;

import org.jspecify.annotations.NullMarked;
