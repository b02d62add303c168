package io.tensorflux.train;

import java.util.List;

import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.family.TNumber;

import io.tensorflux.Initializer;
import io.tensorflux.TfContext;
import io.tensorflux.TfVariable;

/**
 * A table with a trained vector for each id. See {@link Dense} for what all layers share,
 * and {@link Optimizer#withSparseUpdates()} for a large table.
 */
public final class Embedding {

	private final TfVariable<TFloat32> embeddings;

	/** Creates the variable {@code NAME/embeddings}. */
	public Embedding(TfContext context, String name, int ids, int width) {
		this.embeddings = context.variable(name + "/embeddings", TFloat32.class, Initializer.uniform(name.hashCode(),
				-0.05, 0.05, NumberChecks.count("number of ids", ids), NumberChecks.count("width", width)));
	}

	/**
	 * Returns the vectors, along a new last axis. An id outside the table fails the call.
	 */
	public Operand<TFloat32> apply(Ops tf, Operand<? extends TNumber> ids) {
		return this.embeddings.gather(tf, ids);
	}

	/** Returns the table. */
	public List<TfVariable<?>> variables() {
		return List.of(this.embeddings);
	}

}
