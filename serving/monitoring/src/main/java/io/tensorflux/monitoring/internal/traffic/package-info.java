/**
 * What the watchers of traffic share: answered calls, a queue off the callers' threads,
 * and figures for meters.
 */
@NullMarked
package io.tensorflux.monitoring.internal.traffic;

import org.jspecify.annotations.NullMarked;
