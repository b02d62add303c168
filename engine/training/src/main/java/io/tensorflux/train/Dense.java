package io.tensorflux.train;

import java.util.List;

import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

import io.tensorflux.Initializer;
import io.tensorflux.TfContext;
import io.tensorflux.TfVariable;
import io.tensorflux.internal.trace.OpRequest;
import io.tensorflux.internal.trace.RecordedOp;

/**
 * A fully connected layer without an activation. Like all layers here, it works on
 * float32, and keeps its variables in the context under its name. They start as Keras's
 * do, from a seed that follows from the name. Two layers of one name share their
 * variables.
 */
public final class Dense {

	private final TfVariable<TFloat32> kernel;

	private final TfVariable<TFloat32> bias;

	/** Creates the variables {@code NAME/kernel} and {@code NAME/bias}. */
	public Dense(TfContext context, String name, int inputs, int outputs) {
		this.kernel = context.variable(name + "/kernel", TFloat32.class, Initializer.glorotUniform(name.hashCode(),
				NumberChecks.count("number of inputs", inputs), NumberChecks.count("number of outputs", outputs)));
		this.bias = context.variable(name + "/bias", TFloat32.class, Initializer.zeros(outputs));
	}

	/** Applies it to the last axis of a batch. */
	public Operand<TFloat32> apply(Ops tf, Operand<TFloat32> x) {
		String product = (RecordedOp.shapeOf(x.asOutput()).numDimensions() == 2) ? "MatMul" : "BatchMatMulV2";
		return tf.nn.biasAdd(OpRequest.of(tf, product, x, this.kernel.read(tf)).<TFloat32>first(), this.bias.read(tf));
	}

	/** Returns the kernel and the bias. */
	public List<TfVariable<?>> variables() {
		return List.of(this.kernel, this.bias);
	}

}
