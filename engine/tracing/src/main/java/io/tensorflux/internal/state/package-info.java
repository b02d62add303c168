/** State that the context owns: variables and queues. */
@NullMarked
package io.tensorflux.internal.state;

import org.jspecify.annotations.NullMarked;
