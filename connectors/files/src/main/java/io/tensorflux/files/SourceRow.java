package io.tensorflux.files;

import org.jspecify.annotations.Nullable;

import io.tensorflux.TensorSpec;
import io.tensorflux.tables.internal.ColumnBinding;
import io.tensorflux.tables.internal.TableRow;

/**
 * A row as a file has it.
 *
 * @param cells one for each column; a further one is for the model alone
 * @param original whatever else the format needs to keep
 * @param bytes roughly its memory once decoded; the constructor adds that of the cells
 */
@SuppressWarnings("ArrayRecordComponent")
record SourceRow(RowLayout layout, long line, @Nullable Object[] cells, @Nullable Object original,
		long bytes) implements TableRow {

	SourceRow {
		for (Object cell : cells) {
			bytes += TableRow.bytesOf(cell);
		}
	}

	/** A line of CSV is cut into cells only when asked, and anew each time. */
	@Override
	public @Nullable Object[] cells() {
		return (this.original instanceof CsvLine line) ? line.cells() : this.cells;
	}

	@Override
	public ColumnBinding binding() {
		return this.layout.requireBinding();
	}

	@Override
	public @Nullable Object value(int column, TensorSpec input) {
		return this.layout.table().value(this, column, input);
	}

}
