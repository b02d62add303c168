package io.tensorflux.train;

import java.util.stream.DoubleStream;

import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

import io.tensorflux.Initializer;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TfVariable;

/**
 * The trained scale and offset that layer and batch normalisation share, and their
 * formula.
 */
final class Normaliser {

	/** Keras's default, which keeps the division finite. */
	private static final float EPSILON = 1e-3f;

	final TfVariable<TFloat32> gamma;

	final TfVariable<TFloat32> beta;

	Normaliser(TfContext context, String name, int width) {
		this.gamma = context.variable(name + "/gamma", TFloat32.class, ones(Checks.count("width", width)));
		this.beta = context.variable(name + "/beta", TFloat32.class, Initializer.zeros(width));
	}

	static Initializer ones(int width) {
		return type -> Tensor.of(DoubleStream.generate(() -> 1).limit(width).toArray()).cast(type);
	}

	Operand<TFloat32> apply(Ops tf, Operand<TFloat32> x, Operand<TFloat32> mean, Operand<TFloat32> variance) {
		Operand<TFloat32> scale = tf.math.mul(tf.math.rsqrt(tf.math.add(variance, tf.constant(EPSILON))),
				this.gamma.read(tf));
		return tf.math.add(tf.math.mul(tf.math.sub(x, mean), scale), this.beta.read(tf));
	}

}
