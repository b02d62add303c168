package io.tensorflux.serving.internal;

import java.util.List;

import io.tensorflux.FunctionGraph;
import io.tensorflux.GraphFunction;
import io.tensorflux.GraphNode;
import io.tensorflux.Tensor;
import io.tensorflux.spi.OutlinedGraph;

/**
 * The graph of a {@link RoutedFunction}. It shows the version that was served when it was
 * asked for, but the functions derived from it follow the model's swaps.
 */
record RoutedGraph(RoutedFunction function, FunctionGraph shown) implements OutlinedGraph {

	@Override
	public List<GraphNode> operations() {
		return this.shown.operations();
	}

	@Override
	public GraphNode operation(String name) {
		return this.shown.operation(name);
	}

	@Override
	public List<OutlinedOp> outline() {
		return ((OutlinedGraph) this.shown).outline();
	}

	@Override
	public GraphFunction returning(String... tensors) {
		List<String> names = List.of(tensors);
		return this.function.derive(List.of("returning", names),
				graph -> graph.returning(names.toArray(String[]::new)));
	}

	@Override
	public GraphFunction running(String operation) {
		return this.function.derive(List.of("running", operation), graph -> graph.running(operation));
	}

	@Override
	public GraphFunction rewiring(String operation, int input, String tensor) {
		return this.function.derive(List.of("rewiring", operation, input, tensor),
				graph -> graph.rewiring(operation, input, tensor));
	}

	@Override
	public GraphFunction rewiring(String operation, int input, Tensor value) {
		return this.function.derive(List.of("rewiring", operation, input, value),
				graph -> graph.rewiring(operation, input, value));
	}

}
