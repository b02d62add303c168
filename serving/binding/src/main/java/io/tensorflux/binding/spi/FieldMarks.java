package io.tensorflux.binding.spi;

import java.time.temporal.ChronoUnit;

import org.jspecify.annotations.Nullable;

/**
 * What a front end's annotations say about a field, a parameter or an enum constant.
 *
 * @param name the exact name of its tensor, or the text or code of the constant
 * @param ignored whether the model knows nothing of it
 * @param version whether it gets the number of the version that answered
 * @param unit what a time is counted in
 * @param unknown whether the constant is meant to be in no vocabulary
 * @param missingIsNaN whether a null in the field means NaN
 */
public record FieldMarks(@Nullable String name, boolean ignored, boolean version, @Nullable ChronoUnit unit,
		boolean unknown, boolean missingIsNaN) {

	public static final FieldMarks NONE = new FieldMarks(null, false, false, null, false, false);

}
