package io.tensorflux.monitoring.internal;

import java.util.BitSet;
import java.util.stream.IntStream;

import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.internal.support.AnswerComparison;
import io.tensorflux.serving.spi.batch.Rows;

/** The rows in which two versions' answers to one input differ. */
record RowChanges(BitSet differing, BitSet otherTopClass) {

	/**
	 * An output that only the new version has is no difference, since no caller relies on
	 * it. The tolerance is a share of the largest value, or of 1 if that is smaller.
	 */
	static RowChanges between(Tensors before, Tensors after, int rows, double tolerance) {
		RowChanges changes = new RowChanges(new BitSet(), new BitSet());
		for (String name : before.names()) {
			Tensor old = before.get(name);
			Tensor changed = after.names().contains(name) ? after.get(name) : null;
			if (changed != null && Rows.hasRows(old, rows) && Rows.hasRows(changed, rows)) {
				IntStream.range(0, rows).forEach(i -> changes.compareRow(i, old.row(i), changed.row(i), tolerance));
			}
			else if (changed == null || AnswerComparison.difference(old, changed, tolerance, 1).isPresent()) {
				changes.differing.set(0, rows);
			}
		}
		return changes;
	}

	private void compareRow(int index, Tensor old, Tensor changed, double tolerance) {
		if (AnswerComparison.difference(old, changed, tolerance, 1).isPresent()) {
			this.differing.set(index);
		}
		if (isScores(old) && isScores(changed) && RowValues.of(old).top() != RowValues.of(changed).top()) {
			this.otherTopClass.set(index);
		}
	}

	private static boolean isScores(Tensor row) {
		return row.type().isFloating() && row.rank() == 1 && row.dim(0) > 1;
	}

}
