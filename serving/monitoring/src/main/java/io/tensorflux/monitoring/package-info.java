/** What an application hears of rollouts, and how it takes the request log. */
@NullMarked
package io.tensorflux.monitoring;

import org.jspecify.annotations.NullMarked;
