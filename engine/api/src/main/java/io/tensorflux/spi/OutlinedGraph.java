package io.tensorflux.spi;

import java.util.List;
import java.util.Set;

import io.tensorflux.FunctionGraph;

/** A graph that can be drawn. All the graphs that the engine returns are such. */
public interface OutlinedGraph extends FunctionGraph {

	/**
	 * Returns the ops that compute something, and then one entry for each output of the
	 * function. Constants, variables and plain calls are left out.
	 */
	List<OutlinedOp> outline();

	/**
	 * One op.
	 *
	 * @param name its full name; an output's starts with a colon
	 * @param type its kind
	 * @param result the type and shape of its first result
	 * @param sources the names of the ops that feed it
	 */
	record OutlinedOp(String name, String type, String result, Set<String> sources) {
	}

}
