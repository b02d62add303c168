/** Tries a new version beside the live one, and promotes or rejects it. */
@NullMarked
package io.tensorflux.monitoring.internal.rollout;

import org.jspecify.annotations.NullMarked;
