package io.tensorflux.internal.autodiff;

import java.util.Optional;

import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;

import io.tensorflux.internal.trace.RecordedOp;
import io.tensorflux.internal.trace.Recorder;

/**
 * Marks a gradient that is zero in all but a few rows, as that of a gather is. An
 * optimiser takes the rows from here, so the dense gradient is never computed.
 *
 * @param indices a vector of int64 row numbers, which may repeat
 * @param values one row for each index. Those of equal indices add up.
 */
public record SparseRows(Output<?> indices, Output<?> values) {

	public static Optional<SparseRows> of(Operand<?> gradient) {
		return RecordedOp.of(gradient).note(SparseRows.class);
	}

	/** Returns the same gradient with each index once. */
	public SparseRows distinct(Ops tf) {
		OpEmitter e = new OpEmitter(tf);
		RecordedOp unique = e.start("Unique", this.indices).build();
		return new SparseRows(unique.output(0),
				e.op("UnsortedSegmentSum", this.values, unique.output(1), e.op("Size", unique.output(0))));
	}

	/** Returns the dense gradient of a tensor of that shape, with this as its note. */
	Output<?> toDense(OpEmitter e, Shape shape) {
		Output<?> dense = Recorder.of(e.tf)
			.recordLazily(
					e.start("UnsortedSegmentSum", this.values, this.indices, e.tf.constant(shape.get(0)).asOutput()),
					shape);
		RecordedOp.of(dense).setNote(this);
		return dense;
	}

}
