package io.tensorflux.monitoring.spi;

import java.nio.file.Path;

import io.tensorflux.GraphFunction;
import io.tensorflux.Tensors;
import io.tensorflux.monitoring.internal.BaselineRecorder;
import io.tensorflux.serving.spi.CallInterceptor;

/**
 * Learns how inputs and outputs are spread, from the answered calls that it intercepts.
 * It may be used from any thread.
 */
public interface DriftBaseline extends CallInterceptor {

	static DriftBaseline create() {
		return new BaselineRecorder();
	}

	/** Tells whether a file holds a baseline. */
	static boolean isStoredIn(Path file) {
		return BaselineRecorder.isStoredIn(file);
	}

	/** Adds a call that passed no interceptor. */
	void add(GraphFunction function, Tensors inputs, Tensors outputs);

	long rows();

	/** Returns the content of {@link RecordedCalls#BASELINE_FILE}. */
	byte[] toJson();

}
