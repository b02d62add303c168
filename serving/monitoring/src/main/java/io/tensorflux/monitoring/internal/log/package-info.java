/** Records a sample of calls. */
@NullMarked
package io.tensorflux.monitoring.internal.log;

import org.jspecify.annotations.NullMarked;
