/**
 * Lists models in object stores, keeps local copies of their versions, and publishes
 * exports.
 */
@NullMarked
package io.tensorflux.storage.internal;

import org.jspecify.annotations.NullMarked;
