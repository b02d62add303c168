/** Properties and wiring for Spring Boot. */
@NullMarked
package io.tensorflux.autoconfigure;

import org.jspecify.annotations.NullMarked;
