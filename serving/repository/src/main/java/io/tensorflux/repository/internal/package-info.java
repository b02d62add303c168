/** Watches the folders of models, admits their versions, and swaps them under traffic. */
@NullMarked
package io.tensorflux.repository.internal;

import org.jspecify.annotations.NullMarked;
