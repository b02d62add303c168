package io.tensorflux.explain.spi;

import org.jspecify.annotations.Nullable;

/**
 * Which number of an answer is explained.
 *
 * @param output the output, or null for the only one, or else the only one of floats
 * @param index its element within a row, or null for the highest in each row's answer
 */
public record ExplainedValue(@Nullable String output, @Nullable Integer index) {

	public static final ExplainedValue USUAL = new ExplainedValue(null, null);

}
