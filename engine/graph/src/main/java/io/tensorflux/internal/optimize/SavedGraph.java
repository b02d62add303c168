package io.tensorflux.internal.optimize;

import java.util.List;
import java.util.Map;

import org.tensorflow.proto.AttrValue;

import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.GraphCall;
import io.tensorflux.spi.ManagedContext;

/** The graph as it was saved, with what the optimiser needs from its runtime. */
public interface SavedGraph {

	GraphCall call();

	ManagedContext context();

	/** Returns the back ends that may compete with it. The first runs every op. */
	List<ExecutionBackend> backends();

	/** Runs one op that has one output. */
	Tensor evaluate(String op, Map<String, AttrValue> attributes, List<Tensor> inputs);

	/**
	 * Offers work that holds that much memory, to be run when no call is waiting.
	 * @return whether it was taken
	 */
	boolean runInSpareTime(long bytes, Runnable work);

	/** Has something cleaned up once this graph is freed. */
	void onFree(Runnable cleanUp);

}
