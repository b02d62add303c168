/** The HTTP routes, as the auto-configuration puts them on a web stack. */
@NullMarked
package io.tensorflux.web.spi;

import org.jspecify.annotations.NullMarked;
