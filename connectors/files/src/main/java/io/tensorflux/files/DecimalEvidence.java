package io.tensorflux.files;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Pattern;

import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.internal.support.ErrorText;

/**
 * Finds the one decimal mark of a CSV file in all its columns of numbers, and holds the
 * whole file to it. {@code 12,5} shows the mark, whereas {@code 1.234} could have either.
 */
final class DecimalEvidence {

	/** Only its name tells a column of ids, such as 12,7, from one of numbers. */
	private static final Pattern IDS = Pattern.compile("(?i:(.*[^a-z])?(ids?|codes?|ip))|.*[a-z](I[Dd]s?|Code)");

	/**
	 * The same holds for versions and times, such as 3.10. They have no commas, so a
	 * comma in such a column still shows the mark, as in a conversion rate or a lap time.
	 */
	private static final Pattern WRITTEN_WITH_POINTS = Pattern.compile(
			"(?i:.*((?<!con)version|firmware).*|(.*[^a-z])?(release|build|ver|date|datum|time|uhrzeit|section))|.*[a-z](Date|Time)");

	/** A currency or a short unit, as in 12,50 EUR or 1,5 kg. */
	private static final Pattern UNITS = Pattern.compile("^[\\p{Sc}\\h]++|(\\h\\p{L}{1,3}|[\\p{Sc}%\\h]++)$");

	private static final Pattern IP_ADDRESS = Pattern.compile("\\d+(\\.\\d+){3}");

	private static final Pattern DIGITS_AND_MARKS = Pattern.compile("\\d[\\d.,]*");

	private final List<Column> columns;

	private final char separator;

	private DecimalMark mark;

	/** The first line that is read with the mark that the file shows. */
	private volatile long settledFrom = Long.MAX_VALUE;

	/** The cell that showed the mark, or that was read with a point for want of one. */
	private @Nullable Cell basis;

	DecimalEvidence(List<String> names, char separator) {
		this.columns = names.stream().map(Column::new).toList();
		this.separator = separator;
		this.mark = unsettled();
	}

	/** Says that the model takes a column's cells as numbers, or as whole lists. */
	void modelTakes(int place, boolean asLists) {
		Column column = this.columns.get(place);
		column.isTaken = true;
		column.isLabel = false;
		column.ignoresPoints = false;
		// Spreadsheets write semicolons because their numbers have commas.
		column.commasMayPart = asLists && this.separator != ';';
	}

	/** Returns the mark for a line that has been weighed. It works on any thread. */
	DecimalMark markAt(long line) {
		return (line >= this.settledFrom) ? this.mark : unsettled();
	}

	/**
	 * Takes in the next rows, before any of them is scored.
	 * @throws InvalidInputException if the file's numbers disagree
	 */
	void weigh(List<CsvLine> rows) {
		// Most files show points at once, after which a further one in an input is no
		// news.
		boolean onlyCommasMatter = this.mark == DecimalMark.POINT
				&& this.columns.stream().allMatch(column -> column.commas.doubts == 0);
		Column[] all = this.columns.toArray(new Column[0]);
		for (CsvLine row : rows) {
			boolean hasNoComma = (this.separator == ',') ? row.isPlain() : row.text().indexOf(',') < 0;
			for (int place = 0; place < all.length; place++) {
				if (!onlyCommasMatter || !all[place].isTaken || !hasNoComma) {
					all[place].see(row.cell(place), row.number());
				}
			}
		}
		List<Column> numeric = witnesses();
		Cell point = first(numeric, column -> column.points.shown);
		Cell comma = first(numeric, column -> column.commas.shown);
		if (this.basis == null) {
			this.basis = (point != null) ? point : (comma != null || this.separator == ';') ? comma
					: first(numeric, column -> column.points.doubtful);
		}
		Cell basis = this.basis;
		if (basis == null || (point == null && comma == null)) {
			return;
		}
		Cell contrary = basis.comma ? point : comma;
		if (contrary != null) {
			throw disagreement(basis, contrary, "");
		}
		// A few stray cells must not make many others a thousand times as large.
		long showing = numeric.stream().mapToLong(column -> column.of(basis.comma).showing).max().orElse(0);
		for (Column column : numeric) {
			Tally other = column.of(!basis.comma);
			if (other.doubtful != null && other.doubts >= 2 * showing) {
				throw disagreement(basis, other.doubtful,
						" Too few cells are like the first to read " + other.doubts + " like the second as thousands.");
			}
		}
		if (this.mark == unsettled()) {
			this.mark = basis.comma ? DecimalMark.COMMA : DecimalMark.POINT;
			this.settledFrom = rows.get(0).number();
		}
	}

	/**
	 * Returns the columns that count. Beside decimal commas, a column of points may hold
	 * versions or an earlier run's answers, and is harmless if the model's own numbers
	 * leave no doubt.
	 */
	private List<Column> witnesses() {
		List<Column> taken = this.columns.stream().filter(column -> column.isTaken).toList();
		long commas = taken.stream().mapToLong(column -> column.commas.showing).max().orElse(0);
		boolean clear = commas > 0
				&& taken.stream().allMatch(column -> column.points.doubts == 0 && column.commas.doubts < 2 * commas);
		return this.columns.stream()
			.filter(column -> column.isTaken
					|| (!column.isLabel && column.lead > 0 && (!clear || column.commas.showing > 0)))
			.toList();
	}

	/** Returns the mark that a cell has shown or been read with, and that cell. */
	Map<DecimalMark, String> basis() {
		return (this.basis == null) ? Map.of() : Map
			.of(this.mark.takesPointAsDecimal() ? DecimalMark.POINT : DecimalMark.COMMA, this.basis.toString());
	}

	private DecimalMark unsettled() {
		return (this.separator == ';') ? DecimalMark.UNKNOWN : DecimalMark.USUAL;
	}

	private static @Nullable Cell first(List<Column> columns, Function<Column, @Nullable Cell> cell) {
		return columns.stream().map(cell).filter(Objects::nonNull).min(Comparator.comparing(Cell::line)).orElse(null);
	}

	private static InvalidInputException disagreement(Cell one, Cell other, String more) {
		return new InvalidInputException("The decimal mark is unclear: " + one + ", but " + other + "." + more,
				DecimalMark.HOW_TO_NAME + " A row whose input has the other mark is then rejected.");
	}

	/** A cell, and whether it speaks for a comma or a point. */
	private record Cell(long line, String column, String text, boolean comma) {

		@Override
		public String toString() {
			return "line %d has '%s' in the column '%s'".formatted(this.line, this.text,
					ErrorText.shorten(this.column));
		}

	}

	/** What a column's cells say for one mark. */
	private static final class Tally {

		/** The first cell that needs it as the decimal mark, and how many do. */
		@Nullable Cell shown;

		long showing;

		/**
		 * The model's first cell in which it may also set off thousands, and how many.
		 */
		@Nullable Cell doubtful;

		long doubts;

	}

	private static final class Column {

		final Tally points = new Tally();

		final Tally commas = new Tally();

		final String name;

		boolean isTaken;

		/** Whether a comma may stand between the values of a list. */
		boolean commasMayPart;

		/** Whether it holds dates, versions, addresses or the like. */
		boolean isLabel;

		boolean ignoresPoints;

		/** How many more numbers than words it has. */
		long lead;

		Column(String name) {
			this.name = name.strip();
			this.isLabel = IDS.matcher(this.name).matches();
			this.ignoresPoints = WRITTEN_WITH_POINTS.matcher(this.name).matches();
		}

		Tally of(boolean comma) {
			return comma ? this.commas : this.points;
		}

		/** This runs for each cell of the file, so it reads usual ones in one pass. */
		void see(String cell, long line) {
			String text = cell.strip();
			int length = text.length();
			if (this.isLabel || length == 0) {
				return;
			}
			int first = (text.charAt(0) == '-') ? 1 : 0;
			int mark = -1;
			int at = first;
			for (; at < length; at++) {
				char next = text.charAt(at);
				if ((next == '.' || next == ',') && mark < 0) {
					mark = at;
				}
				else if (next < '0' || next > '9') {
					break;
				}
			}
			boolean exponent = mark > first && at == length - 4 && Character.toLowerCase(text.charAt(at)) == 'e'
					&& !Character.isLetter(text.charAt(at + 1)) && Character.isDigit(text.charAt(length - 1));
			if ((at < length && !exponent) || length > CellParser.MAX_NUMBER) {
				seeUnusual(text, line);
			}
			else if (mark < 0) {
				this.lead++;
			}
			else if (length > first + 1) {
				boolean zero = text.charAt(first) == '0';
				// A date may be written 01.02, and an ordinal 3. with nothing after it.
				this.isLabel = !this.isTaken && ((zero && mark > first + 1) || mark == length - 1);
				count(text.charAt(mark) == ',', !zero && mark > first && mark <= first + 3 && mark == length - 4, text,
						line);
			}
		}

		private void seeUnusual(String text, long line) {
			if (text.length() > CellParser.MAX_NUMBER || (text.indexOf('.') < 0 && text.indexOf(',') < 0)) {
				this.lead -= CellParser.isMissing(text) ? 0 : 1;
				return;
			}
			if (Character.isLetter(text.charAt(0))) {
				this.lead--;
				return;
			}
			String number = (this.isTaken ? text : UNITS.matcher(text).replaceAll("")).replace('\u2212', '-');
			boolean point = DecimalMark.WITH_POINT.matcher(number).matches();
			boolean comma = DecimalMark.WITH_COMMA.matcher(number).matches();
			if (!this.isTaken && ((!point && !comma) || IP_ADDRESS.matcher(number).matches())) {
				this.isLabel = DIGITS_AND_MARKS.matcher(text).matches();
				this.lead--;
			}
			else if (point || comma) {
				count((point && comma) ? number.contains(",") : comma, point && comma, number, line);
			}
		}

		private void count(boolean comma, boolean doubtful, String text, long line) {
			this.lead++;
			if (text.contains(",") ? this.commasMayPart : this.ignoresPoints) {
				return;
			}
			Tally tally = of(comma);
			if (!doubtful && tally.showing++ == 0) {
				tally.shown = new Cell(line, this.name, text, comma);
			}
			if (doubtful && this.isTaken && tally.doubts++ == 0) {
				tally.doubtful = new Cell(line, this.name, text, comma);
			}
		}

	}

}
