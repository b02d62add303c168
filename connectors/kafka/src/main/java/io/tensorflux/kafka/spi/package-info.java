/** What the auto-configuration needs to run Kafka pipelines. */
@NullMarked
package io.tensorflux.kafka.spi;

import org.jspecify.annotations.NullMarked;
