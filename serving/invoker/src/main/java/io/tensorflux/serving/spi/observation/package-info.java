/** Reports calls as Micrometer observations. */
@NullMarked
package io.tensorflux.serving.spi.observation;

import org.jspecify.annotations.NullMarked;
