/**
 * Proves that row i of each output depends only on row i of each input. Start at
 * {@link io.tensorflux.internal.rows.RowsPass}.
 */
@NullMarked
package io.tensorflux.internal.rows;

import org.jspecify.annotations.NullMarked;
