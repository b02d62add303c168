package io.tensorflux.files;

import org.jspecify.annotations.Nullable;

import io.tensorflux.TensorSpec;
import io.tensorflux.tables.internal.BlockSize;
import io.tensorflux.tables.internal.ColumnBinding;
import io.tensorflux.tables.internal.TableRow;

/** A row as a file has it. */
final class SourceRow implements TableRow {

	private final Layout layout;

	private final long line;

	private final @Nullable Object[] cells;

	private final long bytes;

	private final @Nullable Object original;

	/**
	 * Takes the cells in the order of the layout's columns. A cell after those is for the
	 * model alone, and is not passed through. The original is whatever else the format
	 * needs to keep.
	 */
	SourceRow(Layout layout, long line, @Nullable Object[] cells, @Nullable Object original, long extraBytes) {
		this.layout = layout;
		this.line = line;
		this.cells = cells;
		this.original = original;
		long size = extraBytes;
		for (Object cell : cells) {
			size += BlockSize.bytesOf(cell);
		}
		this.bytes = size;
	}

	Layout layout() {
		return this.layout;
	}

	long line() {
		return this.line;
	}

	@Nullable Object[] cells() {
		return this.cells;
	}

	/** Returns roughly the memory that it takes, also once it is decoded. */
	long bytes() {
		return this.bytes;
	}

	@Nullable Object original() {
		return this.original;
	}

	@Override
	public ColumnBinding binding() {
		return this.layout.binding();
	}

	@Override
	public @Nullable Object value(int column, TensorSpec input) {
		return this.layout.table.value(this, column, input);
	}

}
