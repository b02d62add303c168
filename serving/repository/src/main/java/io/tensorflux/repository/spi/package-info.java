/**
 * What other modules need to make a repository, give it models and follow its versions.
 */
@NullMarked
package io.tensorflux.repository.spi;

import org.jspecify.annotations.NullMarked;
