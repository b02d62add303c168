package io.tensorflux.files;

import java.io.IOException;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.dhatim.fastexcel.reader.Cell;
import org.dhatim.fastexcel.reader.ReadableWorkbook;
import org.dhatim.fastexcel.reader.ReadingOptions;
import org.dhatim.fastexcel.reader.Row;
import org.dhatim.fastexcel.reader.Sheet;
import org.dhatim.fastexcel.reader.SheetVisibility;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.io.NumberOutput;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;

/**
 * One sheet of an Excel workbook. Its header is the first row near the top of any visible
 * sheet that names the most inputs. A cell gives its value, and not how it is shown.
 */
final class XlsxTable extends KeyedTable {

	private static final int MAX_ROWS_ABOVE = 50;

	/** What a number format only shows: texts, padding, colours and locales. */
	private static final Pattern SHOWN = Pattern.compile("\"[^\"]*\"|[\\\\_*].|\\[(?![hms]+\\])[^\\]]*\\]|general");

	/** The format stores control characters so. */
	private static final Pattern ESCAPE = Pattern.compile("_x(\\p{XDigit}{4})_");

	private final Map<String, String> timeLetters = new HashMap<>();

	private final Iterator<Row> rows;

	private final RowLayout layout;

	XlsxTable(OpenedFile file, ReadOptions options) throws IOException {
		super(file, options);
		ReadableWorkbook book = file
			.own(new ReadableWorkbook(file.unpacked().toFile(), new ReadingOptions(true, true)));
		List<Sheet> sheets = book.getSheets()
			.filter(sheet -> sheet.getVisibility() == SheetVisibility.VISIBLE)
			.toList();
		Header header = null;
		for (Sheet sheet : sheets) {
			try (Stream<Row> all = sheet.openStream()) {
				Iterator<Row> top = filled(all);
				for (int above = 0; above <= MAX_ROWS_ABOVE && top.hasNext(); above++) {
					Row row = top.next();
					List<String> names = Stream.of(cells(row, width(row))).map(JsonCells::text).toList();
					long named = options.signature().countNamedInputs(names);
					if (header == null || named > header.namedInputs()) {
						header = new Header(sheet, above, names, named);
					}
				}
			}
		}
		if (header == null) {
			throw new InvalidInputException("It is empty.", "Give a header, and a row for each row.");
		}
		Stream<Row> all = header.sheet().openStream();
		file.own(all::close);
		this.rows = filled(all);
		for (int above = 0; above <= header.rowsAbove(); above++) {
			this.rows.next();
		}
		this.layout = RowLayout.of(this, WrittenColumns.distinct(header.names()));
		if (sheets.size() > 1 || header.rowsAbove() > 0) {
			this.notes.add("Only the rows below the header of the sheet '" + header.sheet().getName() + "' were read.");
		}
	}

	@Override
	@Nullable SourceRow next() {
		if (!this.rows.hasNext()) {
			return null;
		}
		Row row = this.rows.next();
		int width = this.layout.names().size();
		if (width(row) > width) {
			return badRow(row.getRowNum(), "The row has a cell to the right of the header's last column.",
					JsonCells.text(Arrays.asList(cells(row, width(row)))));
		}
		return new SourceRow(this.layout, row.getRowNum(), cells(row, width), null, 0);
	}

	/** Excel turns what looks like a number into one, such as a postcode. */
	@Override
	@Nullable Object value(SourceRow row, int column, TensorSpec input) {
		Object cell = row.cells()[column];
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

	private static Iterator<Row> filled(Stream<Row> rows) {
		return rows.filter(row -> width(row) > 0).iterator();
	}

	private static int width(Row row) {
		int width = row.getCellCount();
		while (width > 0 && (row.getCell(width - 1) == null || row.getCell(width - 1).getText().isBlank())) {
			width--;
		}
		return width;
	}

	private @Nullable Object[] cells(Row row, int width) {
		return IntStream.range(0, width)
			.mapToObj(column -> (column < row.getCellCount()) ? cell(row.getCell(column)) : null)
			.toArray();
	}

	private @Nullable Object cell(@Nullable Cell cell) {
		if (cell == null || cell.getValue() instanceof Boolean) {
			return (cell != null) ? cell.getValue() : null;
		}
		if (cell.getValue() instanceof BigDecimal number) {
			String letters = timeLetters(cell);
			return letters.isEmpty() ? number(number) : time(cell, number.doubleValue(), letters);
		}
		String text = ESCAPE.matcher(cell.getText())
			.replaceAll(found -> Matcher.quoteReplacement(Character.toString(Integer.parseInt(found.group(1), 16))));
		return text.isEmpty() ? null : text;
	}

	/** Excel stores 1.1 with seventeen digits, as 1.1000000000000001. */
	private static JsonNumber number(BigDecimal number) {
		boolean isInteger = number.stripTrailingZeros().scale() <= 0 && Math.abs(number.doubleValue()) < 1e19;
		return new JsonNumber(
				isInteger ? number.toBigInteger().toString() : NumberOutput.toString(number.doubleValue(), true),
				isInteger);
	}

	/** Only its format tells a time from a number. */
	private String timeLetters(Cell cell) {
		int id = Objects.requireNonNullElse(cell.getDataFormatId(), 0);
		// These built-in formats are East Asian dates, which a file does not spell out.
		String usual = ((id >= 27 && id <= 36) || (id >= 50 && id <= 58)) ? "d" : "";
		return this.timeLetters.computeIfAbsent(Objects.requireNonNullElse(cell.getDataFormatString(), usual),
				format -> SHOWN.matcher(format.toLowerCase(Locale.ROOT)).replaceAll("").replaceAll("[^ymdhs\\[]", ""));
	}

	private static Object time(Cell cell, double days, String letters) {
		boolean showsTime = letters.contains("h") || letters.contains("s");
		boolean showsDay = letters.contains("d") || letters.contains("y") || !showsTime;
		if (letters.contains("[") || days < 0) {
			return number(BigDecimal.valueOf(days));
		}
		LocalDateTime time = cell.asDate();
		return (!showsDay && days < 1) ? time.toLocalTime()
				: (!showsTime && days == Math.floor(days)) ? time.toLocalDate() : time;
	}

	private record Header(Sheet sheet, int rowsAbove, List<String> names, long namedInputs) {
	}

}
