/** An application as a customer would write it. */
@NullMarked
package io.tensorflux.demo;

import org.jspecify.annotations.NullMarked;
