package io.tensorflux.internal.optimize;

import io.tensorflux.Backend;
import io.tensorflux.internal.graph.GraphCall;
import io.tensorflux.spi.Precision;

/**
 * A rewritten graph that has passed its trial. Functions with one graph share it.
 *
 * @param audit watches its answers, and says whether it is still in use
 * @param deviation how far its answers moved in the trial
 */
record FasterGraph(Backend backend, ExecutionBackend.Compiled compiled, LiveAudit audit, Precision precision,
		double deviation) {

	GraphCall call() {
		return this.compiled.call();
	}

}
