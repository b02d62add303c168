package io.tensorflux.internal.rows;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

import org.tensorflow.ndarray.Shape;

import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.spi.RowProof;

/** Remembers a function's proofs by the types and inner shapes of its arguments. */
public final class RowProofs {

	/** Callers choose the shapes, so there must be a bound. */
	private static final int MAX_PROOFS = 1024;

	private final Map<List<Object>, RowProof> proofs = new ConcurrentHashMap<>();

	/**
	 * First judges the declared shapes, with the arguments' ranks where those are open.
	 * That covers every call at once, and mostly settles it. Otherwise the arguments' own
	 * lengths may.
	 * @param variant whatever else decides which graph runs
	 */
	public RowProof find(Object variant, List<TensorSpec> declared, List<Tensor> arguments, boolean exact,
			Function<List<TensorSpec>, RowProof> prove) {
		RowProof general = find(variant, specs(declared, arguments, false), prove);
		return (exact || general.outcome() == RowProof.Outcome.UNKNOWN)
				? find(variant, specs(declared, arguments, true), prove) : general;
	}

	public void clear() {
		this.proofs.clear();
	}

	private RowProof find(Object variant, List<TensorSpec> inputs, Function<List<TensorSpec>, RowProof> prove) {
		List<Object> key = List.of(variant, inputs);
		RowProof proof = this.proofs.get(key);
		if (proof == null) {
			proof = prove.apply(inputs);
			if (this.proofs.size() >= MAX_PROOFS) {
				clear();
			}
			this.proofs.put(key, proof);
		}
		return proof;
	}

	private static List<TensorSpec> specs(List<TensorSpec> declared, List<Tensor> arguments, boolean exact) {
		List<TensorSpec> specs = new ArrayList<>(declared.size());
		for (TensorSpec spec : declared) {
			Tensor argument = arguments.get(specs.size());
			long[] dims = new long[spec.shape().isUnknown() ? argument.rank() : spec.shape().numDimensions()];
			for (int axis = 0; axis < dims.length; axis++) {
				dims[axis] = spec.shape().isUnknown() ? -1 : spec.shape().get(axis);
				dims[axis] = (exact && axis > 0 && dims[axis] < 0 && axis < argument.rank()) ? argument.dim(axis)
						: dims[axis];
			}
			specs.add(new TensorSpec(spec.name(), argument.type(), Shape.of(dims)));
		}
		return specs;
	}

}
