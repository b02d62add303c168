package io.tensorflux.files;

import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;

/**
 * One record of a CSV file. Its cells lie in one string, since a string for each would
 * cost more than a small model does.
 *
 * @param text the cells without their quotes, with a separator between each two
 * @param ends where in the text each cell ends
 * @param isPlain whether the text is the line as the file has it, and has no quote
 * @param next the offset at which the next record starts
 * @param breaks the line breaks inside its cells
 */
@SuppressWarnings("ArrayRecordComponent")
record CsvLine(long number, String text, int[] ends, BitSet quoted, boolean isPlain, int next, int breaks) {

	int size() {
		return this.ends.length;
	}

	int start(int column) {
		return (column == 0) ? 0 : this.ends[column - 1] + 1;
	}

	String cell(int column) {
		return this.text.substring(start(column), this.ends[column]);
	}

	String[] cells() {
		String[] cells = new String[size()];
		Arrays.setAll(cells, this::cell);
		return cells;
	}

	/** Returns how many cells it has up to the last that is not blank. */
	int filled() {
		int count = size();
		while (count > 0 && cell(count - 1).isBlank()) {
			count--;
		}
		return count;
	}

	/** Tells whether some column is the same in both but for its numbers, as ids are. */
	boolean resembles(CsvLine other) {
		return IntStream.range(0, size())
			.anyMatch(column -> !cell(column).isBlank() && form(column).equals(other.form(column)));
	}

	private String form(int column) {
		return cell(column).replaceAll("-?\\d[\\d.]*", "0");
	}

}
