/** A test slice, assertions for tensors, and fake models. */
@NullMarked
package io.tensorflux.test;

import org.jspecify.annotations.NullMarked;
