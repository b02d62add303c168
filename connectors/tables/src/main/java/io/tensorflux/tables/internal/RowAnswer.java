package io.tensorflux.tables.internal;

import java.util.List;

import org.jspecify.annotations.Nullable;

/**
 * What became of one row of a table.
 *
 * @param values one for each {@link AnswerColumn}, or none if the row is bad
 * @param problem why the row is bad, if it is
 */
public record RowAnswer(List<Object> values, @Nullable String problem) {
}
