/**
 * Small helpers that several modules need. They are no API for applications, and may
 * change in any release.
 */
@NullMarked
package io.tensorflux.internal.support;

import org.jspecify.annotations.NullMarked;
