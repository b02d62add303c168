package io.tensorflux.monitoring;

/**
 * Takes the request log of each model that has it enabled without a path. Declare one as
 * a bean.
 */
@FunctionalInterface
public interface RequestLogSink {

	/**
	 * Records a call. It runs on one background thread for each model, and may block.
	 * Calls that find the queue full meanwhile are dropped and counted, as is one for
	 * which this throws.
	 */
	void write(LoggedCall call);

}
