package io.tensorflux.tables.internal;

import java.util.List;

import org.jspecify.annotations.Nullable;

import io.tensorflux.TfException;
import io.tensorflux.serving.spi.failure.FailureKind;

/**
 * What became of one row of a table.
 *
 * @param values one for each {@link AnswerColumn}, or none if the row is bad
 * @param problem why the row is bad, if it is
 */
public record RowAnswer(List<Object> values, @Nullable String problem) {

	/** Returns roughly what the values take on the heap. */
	public long bytes() {
		long bytes = 0;
		for (Object value : this.values) {
			bytes += BlockSize.bytesOf(value);
		}
		return bytes;
	}

	static RowAnswer bad(TfException failure) {
		if (!FailureKind.of(failure).isInputsFault()) {
			throw failure;
		}
		return new RowAnswer(List.of(), String.valueOf(failure.getMessage()));
	}

}
