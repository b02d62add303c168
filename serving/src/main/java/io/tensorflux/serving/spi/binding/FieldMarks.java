package io.tensorflux.serving.spi.binding;

import java.time.temporal.ChronoUnit;

import org.jspecify.annotations.Nullable;

/**
 * What a front end's annotations say about a field, a parameter or an enum constant.
 *
 * @param name the exact name of its tensor, or the text of the constant
 * @param ignored whether the model knows nothing of it
 * @param version whether it gets the number of the version that answered
 * @param unit what a time is counted in
 */
public record FieldMarks(@Nullable String name, boolean ignored, boolean version, @Nullable ChronoUnit unit) {

	static final FieldMarks NONE = new FieldMarks(null, false, false, null);

}
