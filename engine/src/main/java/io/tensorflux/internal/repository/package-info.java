/** Watches the folders of models, and swaps their versions under traffic. */
@NullMarked
package io.tensorflux.internal.repository;

import org.jspecify.annotations.NullMarked;
