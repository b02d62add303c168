package io.tensorflux.internal.session;

import java.util.List;
import java.util.Map;

import org.tensorflow.proto.AttrValue;

import io.tensorflux.Tensor;
import io.tensorflux.internal.capi.EagerCall;
import io.tensorflux.internal.capi.EagerHandle;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.graph.GraphCall;
import io.tensorflux.internal.optimize.ExecutionBackend;
import io.tensorflux.internal.optimize.SavedGraph;
import io.tensorflux.spi.ManagedContext;

/**
 * A saved graph in its session, as the optimiser sees it.
 *
 * @param session the session, which the caller of the optimiser holds
 * @param call runs the graph
 */
public record SessionGraph(NativeSession session, GraphCall call) implements SavedGraph {

	@Override
	public ManagedContext context() {
		return this.session.runtime().owner();
	}

	@Override
	public List<ExecutionBackend> backends() {
		return List.of(new TensorFlowBackend(this.session));
	}

	@Override
	public Tensor evaluate(String op, Map<String, AttrValue> attributes, List<Tensor> inputs) {
		return EagerHandle.readAndClose(EagerCall.once(this.session.runtime(), op, "", attributes, inputs, 1)).get(0);
	}

	@Override
	public boolean runInSpareTime(long bytes, Runnable work) {
		NativeRuntime runtime = this.session.runtime();
		return runtime.spareTime().offer(bytes, () -> runtime.ifOpen(work));
	}

	@Override
	public void onFree(Runnable cleanUp) {
		this.session.onFree(cleanUp);
	}

}
