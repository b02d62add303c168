package io.tensorflux.files;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;

import io.tensorflux.InvalidInputException;

/** Writes scored rows in one format. Closing ends the format, and closes the stream. */
interface RowWriter extends Closeable {

	/**
	 * Writes a row and its answer.
	 * @throws InvalidInputException if the format cannot hold the row, in which case
	 * nothing is written
	 */
	void write(SourceRow row, List<Object> answer) throws IOException;

}
