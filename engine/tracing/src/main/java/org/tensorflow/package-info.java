/** One class that has to be in TF Java's package. Not API. */
@NullMarked
package org.tensorflow;

import org.jspecify.annotations.NullMarked;
