package io.tensorflux.reactive.internal.batch;

import java.util.List;
import java.util.Optional;

import io.tensorflux.FunctionGraph;
import io.tensorflux.GraphFunction;
import io.tensorflux.GraphNode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TracedFunction;
import io.tensorflux.internal.call.CallListener;
import io.tensorflux.internal.call.CheckedFunction;
import io.tensorflux.internal.call.Origin;
import io.tensorflux.internal.graph.StateWriters;
import io.tensorflux.internal.model.SignatureFunction;
import org.jspecify.annotations.Nullable;

/** A function, ours or the user's own, as the batcher calls it and reports on it. */
final class Callee {

	private static final CallListener DEAF = new CallListener() {
	};

	final GraphFunction function;

	final CallListener listener;

	final Origin origin;

	private final @Nullable CheckedFunction ours;

	Callee(GraphFunction function) {
		this.function = function;
		this.ours = (function instanceof CheckedFunction checked) ? checked : null;
		this.listener = (this.ours != null) ? this.ours.listener() : DEAF;
		this.origin = Origin.of(function);
	}

	/**
	 * Makes one call on the parts, joined along their first axis. It is no user's call.
	 */
	Tensors call(List<Tensors> parts, boolean checkShapes) {
		return (this.ours != null) ? this.ours.callUnreported(parts, checkShapes)
				: this.function.call((parts.size() == 1) ? parts.get(0) : Rows.join(parts, Tensor::concat));
	}

	/** Throws {@link UnsupportedOperationException} if there is no graph to read. */
	Optional<String> stateWriter(Tensors arguments) {
		if (this.function instanceof SignatureFunction stored) {
			return stored.stateWriter();
		}
		FunctionGraph graph = (this.function instanceof TracedFunction traced) ? traced.graph(
				traced.signature().inputs().stream().map(input -> arguments.get(input.name())).toArray(Tensor[]::new))
				: this.function.graph();
		return StateWriters.first(graph.operations().stream().map(GraphNode::type));
	}

}
