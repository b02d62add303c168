package io.tensorflux.train;

import java.util.List;

import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

import io.tensorflux.Initializer;
import io.tensorflux.TfContext;
import io.tensorflux.TfVariable;

/**
 * A two-dimensional convolution without an activation, padded as Keras's {@code "same"}
 * does. See {@link Dense} for what all layers share.
 */
public final class Convolution {

	private final TfVariable<TFloat32> kernel;

	private final TfVariable<TFloat32> bias;

	private final long stride;

	/** Creates one that keeps the height and width. */
	public Convolution(TfContext context, String name, int channels, int filters, int kernelSize) {
		this(context, name, channels, filters, kernelSize, 1);
	}

	/**
	 * Creates the variables {@code NAME/kernel} and {@code NAME/bias}. The height and
	 * width are divided by the stride.
	 */
	public Convolution(TfContext context, String name, int channels, int filters, int kernelSize, int stride) {
		this.stride = NumberChecks.count("stride", stride);
		this.kernel = context.variable(name + "/kernel", TFloat32.class,
				Initializer.glorotUniform(name.hashCode(), NumberChecks.count("kernel size", kernelSize), kernelSize,
						NumberChecks.count("number of channels", channels),
						NumberChecks.count("number of filters", filters)));
		this.bias = context.variable(name + "/bias", TFloat32.class, Initializer.zeros(filters));
	}

	/** Applies it to pictures of the shape [batch, height, width, channels]. */
	public Operand<TFloat32> apply(Ops tf, Operand<TFloat32> x) {
		return tf.nn.biasAdd(tf.nn.conv2d(x, this.kernel.read(tf), List.of(1L, this.stride, this.stride, 1L), "SAME"),
				this.bias.read(tf));
	}

	/** Returns the kernel and the bias. */
	public List<TfVariable<?>> variables() {
		return List.of(this.kernel, this.bias);
	}

}
