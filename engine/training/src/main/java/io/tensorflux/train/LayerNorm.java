package io.tensorflux.train;

import java.util.List;

import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.op.math.Mean;
import org.tensorflow.types.TFloat32;

import io.tensorflux.TfContext;
import io.tensorflux.TfVariable;

/**
 * Normalises each vector along the last axis by itself. See {@link Dense} for what all
 * layers share.
 */
public final class LayerNorm {

	private final Normaliser normaliser;

	/** Creates the variables {@code NAME/gamma} and {@code NAME/beta}. */
	public LayerNorm(TfContext context, String name, int width) {
		this.normaliser = new Normaliser(context, name, width);
	}

	/** Applies it. */
	public Operand<TFloat32> apply(Ops tf, Operand<TFloat32> x) {
		Operand<TFloat32> mean = tf.math.mean(x, tf.constant(-1), Mean.keepDims(true));
		return this.normaliser.apply(tf, x, mean,
				tf.math.mean(tf.math.squaredDifference(x, mean), tf.constant(-1), Mean.keepDims(true)));
	}

	/** Returns the scale and the offset. */
	public List<TfVariable<?>> variables() {
		return List.of(this.normaliser.gamma, this.normaliser.beta);
	}

}
