/** The wiring for Spring Boot 3.5, whose health types are not those of Spring Boot 4. */
@NullMarked
package io.tensorflux.boot3;

import org.jspecify.annotations.NullMarked;
