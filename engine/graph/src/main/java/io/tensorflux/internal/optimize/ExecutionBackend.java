package io.tensorflux.internal.optimize;

import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

import org.tensorflow.proto.NodeDef;

import io.tensorflux.Backend;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.GraphCall;
import io.tensorflux.spi.Precision;

/**
 * A way to run a frozen graph. It says which ops it can take, and compiles them. It need
 * not prove anything: {@link GraphOptimizer} guards the graph, tries what the back end
 * makes against the saved graph, and audits it afterwards.
 */
public interface ExecutionBackend {

	/** Returns the name by which users choose it. */
	Backend name();

	/** Returns why it cannot take a graph whose weights have that size, if so. */
	default Optional<String> obstacle(long weightBytes) {
		return Optional.empty();
	}

	/**
	 * Tells whether it needs its own copy of the weights, and cannot share the model's.
	 */
	default boolean copiesWeights() {
		return false;
	}

	/**
	 * Tells whether it computes an op on the graph's arguments as it is written, even
	 * where moving a constant would save work.
	 */
	default boolean keepsArithmeticOfArguments() {
		return false;
	}

	/** Tells whether it can compute products in that precision. */
	boolean supports(Precision precision);

	/** Rewrites its own copy of the graph into the forms that it runs best. */
	default void rewriteBeforeGuards(WorkingGraph graph) {
	}

	/** Makes the rewrites that would hide values from {@link GuardPass}. */
	default void rewriteAfterGuards(WorkingGraph graph) {
	}

	/** Returns a test of whether it runs an op of the graph with TensorFlow's meaning. */
	Predicate<NodeDef> canRun(WorkingGraph graph);

	/** Compiles a region whose ops it can all run, in a precision that it supports. */
	Compiled compile(GraphRegion region, Precision precision);

	/** A compiled graph. It is closed once no call is using it. */
	interface Compiled extends AutoCloseable {

		GraphCall call();

		/** Returns why such a call is not computed in the requested precision, if so. */
		Optional<String> whyNotInPrecision(List<Tensor> arguments);

		/** Frees what only its trial and the race have needed. No call is running. */
		default void settle() {
		}

		@Override
		void close();

	}

}
