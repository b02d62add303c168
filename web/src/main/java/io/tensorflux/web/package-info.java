/**
 * TF Serving's REST protocol: one layer, and an adapter for each web stack. The starter
 * wires it; applications set properties and need none of these types.
 */
@NullMarked
package io.tensorflux.web;

import org.jspecify.annotations.NullMarked;
