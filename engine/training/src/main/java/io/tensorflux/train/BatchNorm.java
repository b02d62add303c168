package io.tensorflux.train;

import java.util.List;
import java.util.stream.Stream;

import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

import io.tensorflux.Initializer;
import io.tensorflux.TfContext;
import io.tensorflux.TfOperands;
import io.tensorflux.TfVariable;

/**
 * Normalises each channel, which is the last axis, over the batch. See {@link Dense} for
 * what all layers share.
 */
public final class BatchNorm {

	private final LayerNorm scaleAndOffset;

	private final TfVariable<TFloat32> mean;

	private final TfVariable<TFloat32> variance;

	private final double momentum;

	/** Creates one whose statistics move by a hundredth in each step, as Keras's do. */
	public BatchNorm(TfContext context, String name, int channels) {
		this(context, name, channels, 0.99);
	}

	/**
	 * Creates the variables {@code NAME/gamma} and {@code NAME/beta}, and
	 * {@code NAME/moving_mean} and {@code NAME/moving_variance}, which are not trainable.
	 * @param momentum the share of the statistics that each step keeps
	 */
	public BatchNorm(TfContext context, String name, int channels, double momentum) {
		this.momentum = NumberChecks.fraction("momentum", momentum);
		this.scaleAndOffset = new LayerNorm(context, name, channels);
		this.mean = context.variable(name + "/moving_mean", TFloat32.class, Initializer.zeros(channels), false);
		this.variance = context.variable(name + "/moving_variance", TFloat32.class, LayerNorm.ones(channels), false);
	}

	/**
	 * In training it uses the batch's statistics, and moves its own towards them.
	 * Otherwise it uses its own.
	 */
	public Operand<TFloat32> apply(Ops tf, Operand<TFloat32> x, boolean training) {
		if (!training) {
			return this.scaleAndOffset.normalise(tf, x, this.mean.read(tf), this.variance.read(tf));
		}
		Operand<TFloat32> rows = tf.reshape(x, TfOperands.shape(tf, -1, TfOperands.dim(tf, x, -1)));
		Operand<TFloat32> batchMean = tf.math.mean(rows, tf.constant(0));
		Operand<TFloat32> batchVariance = tf.math.mean(tf.math.squaredDifference(rows, batchMean), tf.constant(0));
		moveTowards(tf, this.mean, batchMean);
		moveTowards(tf, this.variance, batchVariance);
		return this.scaleAndOffset.normalise(tf, x, batchMean, batchVariance);
	}

	/** Returns the scale, the offset and the two statistics. */
	public List<TfVariable<?>> variables() {
		return Stream.concat(this.scaleAndOffset.variables().stream(), Stream.of(this.mean, this.variance)).toList();
	}

	private void moveTowards(Ops tf, TfVariable<TFloat32> average, Operand<TFloat32> value) {
		average.assignSub(tf,
				tf.math.mul(tf.math.sub(average.read(tf), value), tf.constant((float) (1 - this.momentum))));
	}

}
