package io.tensorflux.internal.onnx;

import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.optimize.ExecutionBackend;
import io.tensorflux.internal.session.BackendProvider;

/** Adds ONNX Runtime to the back ends that compete for each graph. */
public final class OnnxBackendProvider implements BackendProvider {

	@Override
	public ExecutionBackend backend(NativeSession parent) {
		return new OnnxBackend(parent);
	}

}
