package io.tensorflux.internal.optimize;

import java.util.List;
import java.util.Optional;

import org.tensorflow.proto.NodeDef;

import io.tensorflux.Backend;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.GraphCall;
import io.tensorflux.spi.Precision;

/**
 * A way to run a frozen graph. It says which ops it can take, and compiles them. It need
 * not prove anything: {@link GraphOptimizer} tries what it makes against the saved graph,
 * and audits it afterwards.
 */
public interface ExecutionBackend {

	/** Returns the name by which users choose it. */
	Backend name();

	/** Tells whether it can run that op with exactly TensorFlow's meaning. */
	boolean canRun(NodeDef op, FrozenGraph graph);

	/** Compiles a graph whose ops it can all run. */
	Compiled compile(FrozenGraph graph, Precision precision);

	/** A compiled graph. It is closed once no call is using it. */
	interface Compiled extends AutoCloseable {

		GraphCall call();

		/** Returns why such a call is not computed in the requested precision, if so. */
		Optional<String> whyNotInPrecision(List<Tensor> arguments);

		@Override
		void close();

	}

}
