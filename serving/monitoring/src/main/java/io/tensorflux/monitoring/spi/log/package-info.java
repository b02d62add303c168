/** Records a sample of calls. */
@NullMarked
package io.tensorflux.monitoring.spi.log;

import org.jspecify.annotations.NullMarked;
