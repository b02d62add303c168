/** What several of this module's packages share. */
@NullMarked
package io.tensorflux.serving.internal;

import org.jspecify.annotations.NullMarked;
