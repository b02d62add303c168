package io.tensorflux.monitoring.internal;

import java.util.BitSet;
import java.util.stream.IntStream;

import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.support.AnswerComparison;

/** Finds the rows in which two versions' answers to one input differ. */
final class RowChanges {

	final BitSet differing = new BitSet();

	final BitSet otherTopClass = new BitSet();

	private final int rows;

	private final double tolerance;

	/**
	 * An output that only the new version has is no difference, since no caller relies on
	 * it.
	 */
	RowChanges(Tensors before, Tensors after, int rows, double tolerance) {
		this.rows = rows;
		this.tolerance = tolerance;
		for (String name : before.names()) {
			if (after.names().contains(name)) {
				compare(before.get(name), after.get(name));
			}
			else {
				this.differing.set(0, rows);
			}
		}
	}

	private void compare(Tensor before, Tensor after) {
		if (!Rows.hasRows(before, this.rows) || !Rows.hasRows(after, this.rows)) {
			this.differing.set(0, differs(before, after) ? this.rows : 0);
			return;
		}
		for (int i = 0; i < this.rows; i++) {
			Tensor old = before.row(i);
			Tensor changed = after.row(i);
			if (differs(old, changed)) {
				this.differing.set(i);
			}
			if (isScores(old) && isScores(changed) && top(old) != top(changed)) {
				this.otherTopClass.set(i);
			}
		}
	}

	/** The tolerance is a share of the largest value, or of 1 if that is smaller. */
	private boolean differs(Tensor before, Tensor after) {
		return AnswerComparison.difference(before, after, this.tolerance, 1).isPresent();
	}

	private static boolean isScores(Tensor row) {
		return row.type().isFloating() && row.rank() == 1 && row.dim(0) > 1;
	}

	private static int top(Tensor row) {
		double[] scores = row.toDoubleArray();
		return IntStream.range(0, scores.length).reduce(0, (best, i) -> (scores[i] > scores[best]) ? i : best);
	}

}
