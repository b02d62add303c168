package io.tensorflux.internal.graph;

import java.time.Duration;
import java.util.List;

import org.tensorflow.proto.StepStats;

import io.tensorflux.Tensor;
import io.tensorflux.spi.CallControl;

/** A graph that is ready to run. Safe to use from many threads. */
public interface GraphCall {

	/**
	 * Makes one call on several sets of arguments, which it joins along their first axis.
	 * Each set has one argument for each input, of the input's type.
	 */
	List<Tensor> call(List<List<Tensor>> parts, CallControl control);

	/** Makes a call in which each op is timed. */
	StepStats profile(List<Tensor> arguments, Duration timeout);

}
