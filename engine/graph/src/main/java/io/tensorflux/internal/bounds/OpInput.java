package io.tensorflux.internal.bounds;

import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * What a {@link BoundRule} may know about one input of an op. Numbers are doubles, so
 * that no product of them overflows.
 */
public interface OpInput {

	/** Returns the lengths of its axes. A tensor list has one, which is its length. */
	double[] dims();

	/** Returns an element of a tensor of numbers, counted in row-major order. */
	double number(int index);

	/** Returns an element of a tensor of strings, which is valid during the check. */
	ByteBuffer text(int index);

	default double textLength(int index) {
		return text(index).remaining();
	}

	default int count() {
		double count = 1;
		for (double length : dims()) {
			count *= length;
		}
		return (int) count;
	}

	/** Returns its largest number, or -1 if none is larger. */
	default double largest() {
		double largest = -1;
		for (int i = count() - 1; i >= 0; i--) {
			largest = Math.max(largest, number(i));
		}
		return largest;
	}

	/** Returns its smallest number, or zero if none is smaller. */
	default double smallest() {
		double smallest = 0;
		for (int i = count() - 1; i >= 0; i--) {
			smallest = Math.min(smallest, number(i));
		}
		return smallest;
	}

	/** Returns the most items in a row, for row splits or else for each item's row. */
	default double longestRow(boolean areSplits) {
		double longest = 0;
		double run = 0;
		for (int i = 0, count = count(); i < count; i++) {
			double step = (i > 0) ? number(i) - number(i - 1) : 0;
			run = areSplits ? step : ((step == 0) ? run + 1 : 1);
			longest = Math.max(longest, run);
		}
		return longest;
	}

	/**
	 * Tells whether such splits or rows are in order, and reach past none of the items.
	 */
	default boolean divides(double items, boolean areSplits) {
		if (!areSplits) {
			return count() <= items;
		}
		double last = 0;
		for (int i = 0, count = count(); i < count; i++) {
			if (number(i) < last) {
				return false;
			}
			last = number(i);
		}
		return last <= items;
	}

	default double[] numbers() {
		double[] numbers = new double[count()];
		Arrays.setAll(numbers, this::number);
		return numbers;
	}

	default double longestText() {
		double longest = 0;
		for (int i = count() - 1; i >= 0; i--) {
			longest = Math.max(longest, textLength(i));
		}
		return longest;
	}

	/** Returns the bytes of all its strings. */
	default double textBytes() {
		double bytes = 0;
		for (int i = count() - 1; i >= 0; i--) {
			bytes += textLength(i);
		}
		return bytes;
	}

}
