package io.tensorflux.train;

import java.util.List;

import org.tensorflow.Operand;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TInt64;
import org.tensorflow.types.family.TIntegral;
import org.tensorflow.types.family.TNumber;

import io.tensorflux.TfOperands;
import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.support.Shapes;
import io.tensorflux.internal.trace.OpRequest;
import io.tensorflux.internal.trace.RecordedOp;

/**
 * Losses as scalars: the mean over the batch. Cross-entropies take logits, not
 * probabilities.
 */
public final class Losses {

	private Losses() {
	}

	/**
	 * Returns the mean squared difference. The shapes must be equal, since broadcasting
	 * [n] against [n, 1] would give a wrong loss silently.
	 */
	public static <T extends TNumber> Operand<T> meanSquaredError(Ops tf, Operand<T> targets, Operand<T> predictions) {
		return mean(tf, tf.math.squaredDifference(predictions, shapedLike(tf, targets, predictions)));
	}

	/**
	 * Returns the cross-entropy of independent yes-or-no labels between 0 and 1, in the
	 * logits' shape.
	 */
	public static <T extends TNumber> Operand<T> sigmoidCrossEntropy(Ops tf, Operand<T> labels, Operand<T> logits) {
		return mean(tf, tf.math.sub(tf.math.softplus(logits), tf.math.mul(logits, shapedLike(tf, labels, logits))));
	}

	/**
	 * Returns the cross-entropy of distributions over the last axis, in the logits'
	 * shape.
	 */
	public static <T extends TNumber> Operand<T> softmaxCrossEntropy(Ops tf, Operand<T> labels, Operand<T> logits) {
		return mean(tf,
				OpRequest
					.of(tf, "SoftmaxCrossEntropyWithLogits", rows(tf, logits), rows(tf, shapedLike(tf, labels, logits)))
					.first());
	}

	/**
	 * Returns the cross-entropy of class numbers, of any integer type, one for each row
	 * of logits.
	 */
	public static <T extends TNumber> Operand<T> sparseSoftmaxCrossEntropy(Ops tf, Operand<? extends TIntegral> labels,
			Operand<T> logits) {
		return mean(tf,
				OpRequest
					.of(tf, "SparseSoftmaxCrossEntropyWithLogits", rows(tf, logits),
							tf.reshape(tf.dtypes.cast(labels, TInt64.class), tf.array(-1)))
					.first());
	}

	private static <T extends TNumber> Operand<T> rows(Ops tf, Operand<T> values) {
		return (RecordedOp.shapeOf(values.asOutput()).numDimensions() == 2) ? values
				: tf.reshape(values, TfOperands.shape(tf, -1, TfOperands.dim(tf, values, -1)));
	}

	/** AddN, unlike Add, refuses to broadcast, both while tracing and when it runs. */
	private static <T extends TNumber> Operand<T> shapedLike(Ops tf, Operand<T> labels, Operand<T> predictions) {
		Shape given = RecordedOp.shapeOf(labels.asOutput());
		Shape wanted = RecordedOp.shapeOf(predictions.asOutput());
		if (!given.isCompatibleWith(wanted)) {
			throw SourceLines.mistake("The loss at {line} has labels of shape %s for predictions of shape %s."
				.formatted(Shapes.text(given), Shapes.text(wanted)), "Reshape the labels.");
		}
		return tf.math.addN(List.of(labels, tf.zerosLike(predictions)));
	}

	private static <T extends TNumber> Operand<T> mean(Ops tf, Operand<T> values) {
		return tf.math.mean(tf.reshape(values, tf.array(-1)), tf.constant(0));
	}

}
