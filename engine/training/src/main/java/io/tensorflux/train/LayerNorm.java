package io.tensorflux.train;

import java.util.List;
import java.util.stream.DoubleStream;

import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.op.math.Mean;
import org.tensorflow.types.TFloat32;

import io.tensorflux.Initializer;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TfVariable;

/**
 * Normalises each vector along the last axis by itself. See {@link Dense} for what all
 * layers share.
 */
public final class LayerNorm {

	/** Keras's default, which keeps the division finite. */
	private static final float EPSILON = 1e-3f;

	private final TfVariable<TFloat32> gamma;

	private final TfVariable<TFloat32> beta;

	/** Creates the variables {@code NAME/gamma} and {@code NAME/beta}. */
	public LayerNorm(TfContext context, String name, int width) {
		this.gamma = context.variable(name + "/gamma", TFloat32.class, ones(NumberChecks.count("width", width)));
		this.beta = context.variable(name + "/beta", TFloat32.class, Initializer.zeros(width));
	}

	/** Normalises each vector, and then scales and shifts it. */
	public Operand<TFloat32> apply(Ops tf, Operand<TFloat32> x) {
		Operand<TFloat32> mean = tf.math.mean(x, tf.constant(-1), Mean.keepDims(true));
		return normalise(tf, x, mean,
				tf.math.mean(tf.math.squaredDifference(x, mean), tf.constant(-1), Mean.keepDims(true)));
	}

	/** Returns the scale and the offset. */
	public List<TfVariable<?>> variables() {
		return List.of(this.gamma, this.beta);
	}

	/** Applies the scale and the offset. {@link BatchNorm} gives other statistics. */
	Operand<TFloat32> normalise(Ops tf, Operand<TFloat32> x, Operand<TFloat32> mean, Operand<TFloat32> variance) {
		Operand<TFloat32> scale = tf.math.mul(tf.math.rsqrt(tf.math.add(variance, tf.constant(EPSILON))),
				this.gamma.read(tf));
		return tf.math.add(tf.math.mul(tf.math.sub(x, mean), scale), this.beta.read(tf));
	}

	static Initializer ones(int width) {
		return type -> Tensor.of(DoubleStream.generate(() -> 1).limit(width).toArray()).cast(type);
	}

}
