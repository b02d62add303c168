package io.tensorflux.train;

import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.DataType;
import org.tensorflow.types.TFloat32;

import io.tensorflux.internal.trace.OpRequest;

/**
 * Sets a random share of the elements to zero in training, and scales the others up to
 * keep the mean.
 */
public final class Dropout {

	private final float rate;

	/** Creates one that drops that share, from 0 up to 1. */
	public Dropout(double rate) {
		this.rate = (float) NumberChecks.fraction("dropout rate", rate);
	}

	/** Outside training it returns its input. */
	public Operand<TFloat32> apply(Ops tf, Operand<TFloat32> x, boolean training) {
		if (!training) {
			return x;
		}
		Operand<TFloat32> draws = OpRequest.of(tf, "RandomUniform", OpRequest.of(tf, "Shape", x).first())
			.attr("dtype", DataType.DT_FLOAT)
			.first();
		return tf.select(tf.math.greaterEqual(draws, tf.constant(this.rate)),
				tf.math.div(x, tf.constant(1 - this.rate)), tf.constant(0f));
	}

}
