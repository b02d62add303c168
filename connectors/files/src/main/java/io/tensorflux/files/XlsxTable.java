package io.tensorflux.files;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

import org.jspecify.annotations.Nullable;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.files.Workbook.Row;
import io.tensorflux.files.Workbook.Sheet;

/**
 * One sheet of an Excel workbook. Its header is the first row near the top of any visible
 * sheet that names the most inputs. A cell gives its value, and not how it is shown.
 */
final class XlsxTable extends KeyedTable {

	private static final int MAX_ROWS_ABOVE = 50;

	private final Workbook.Rows rows;

	private final RowLayout layout;

	private long latest;

	private long blankRows;

	XlsxTable(OpenedFile file, ReadOptions options) throws IOException {
		super(file, options);
		Workbook book = new Workbook(file);
		Header header = null;
		for (Sheet sheet : book.sheets) {
			Workbook.Rows top = book.open(sheet);
			Row row = top.next();
			for (int above = 0; above <= MAX_ROWS_ABOVE && row != null; above++, row = top.next()) {
				List<String> names = row.cells().stream().map(JsonCells::text).toList();
				long named = options.signature().countNamedInputs(names);
				if (header == null || named > header.namedInputs()) {
					header = new Header(sheet, above, names, named);
				}
			}
		}
		if (header == null) {
			throw new InvalidInputException("It is empty.", "Give a header, and a row for each row.");
		}
		this.rows = book.open(header.sheet());
		for (int above = 0; above <= header.rowsAbove(); above++) {
			this.latest = Objects.requireNonNull(this.rows.next()).number();
		}
		this.layout = RowLayout.of(this, WrittenColumns.distinct(header.names()));
		if (book.sheets.size() > 1 || header.rowsAbove() > 0) {
			this.notes.add("Only the rows below the header of the sheet '" + header.sheet().name() + "' were read.");
		}
	}

	@Override
	@Nullable SourceRow next() throws IOException {
		Row row = this.rows.next();
		if (row == null) {
			if (this.blankRows > 0) {
				this.notes.addIfAbsent("Blank rows were passed over, " + this.blankRows + " in all.");
			}
			return null;
		}
		this.blankRows += row.number() - this.latest - 1;
		this.latest = row.number();
		int width = this.layout.names().size();
		if (row.cells().size() > width) {
			return badRow(row.number(), "The row has a cell to the right of the header's last column.",
					JsonCells.text(row.cells()));
		}
		return new SourceRow(this.layout, row.number(), Arrays.copyOf(row.cells().toArray(), width), null, 0);
	}

	/** Excel turns what looks like a number into one, such as a postcode. */
	@Override
	@Nullable Object value(SourceRow row, int column, TensorSpec input) {
		Object cell = row.cells()[column];
		if (cell instanceof Workbook.Uncalculated) {
			throw new InvalidInputException("Its formula has no saved result.",
					"Open the workbook in a spreadsheet, and save it.");
		}
		if (input.type() == DType.STRING) {
			return (cell == null && this.options.inputs().optional().contains(input.name())) ? null
					: JsonCells.text(cell).strip();
		}
		return CellParser.forInput(cell, input,
				Objects.requireNonNullElse(this.options.decimalMark(), DecimalMark.UNKNOWN));
	}

	@Override
	String spell(SourceRow row) {
		return (row.original() instanceof String text) ? text : super.spell(row);
	}

	private record Header(Sheet sheet, int rowsAbove, List<String> names, long namedInputs) {
	}

}
