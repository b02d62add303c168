package io.tensorflux.serving.spi;

import java.util.Arrays;
import java.util.List;

import io.tensorflux.FunctionGraph;
import io.tensorflux.FunctionSignature;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.serving.spi.batch.CallInput;

/**
 * A signature of whichever version of a model is being served at the time of each call.
 * It runs on the calling thread, and passes the {@link Invoker} only if that has
 * interceptors.
 */
public final class RoutedFunction implements GraphFunction {

	private static final CallOptions DIRECT = CallOptions.direct();

	final CallTarget target;

	private final Invoker invoker;

	/** Throws if the version being served has no such signature. */
	public RoutedFunction(VersionedModel model, VersionSelector selector, String signature) {
		this.target = CallTarget.of(model, selector, signature);
		this.invoker = model.invoker();
		this.target.lease().close();
	}

	@Override
	public String name() {
		return this.target.signature;
	}

	@Override
	public FunctionSignature signature() {
		return this.target.lease().use(GraphFunction::signature);
	}

	@Override
	public Tensors call(Tensors arguments) {
		if (!this.invoker.hasInterceptors()) {
			return this.target.lease().use(function -> function.call(arguments));
		}
		return this.invoker.prepare(this.target, DIRECT, version -> List.of(CallInput.whole(arguments)))
			.await()
			.only()
			.get();
	}

	@Override
	public Tensors call(Tensor... arguments) {
		List<TensorSpec> inputs = this.invoker.hasInterceptors() ? signature().inputs() : null;
		// A model takes at most one argument by position. Its function explains any other
		// use.
		if (inputs == null || inputs.size() > 1 || inputs.size() != arguments.length) {
			return this.target.lease().use(function -> function.call(arguments));
		}
		return call(Tensors.of(inputs.stream().map(TensorSpec::name).toList(), Arrays.asList(arguments)));
	}

	@Override
	public FunctionGraph graph() {
		return this.target.lease().use(GraphFunction::graph);
	}

	@Override
	public String toString() {
		return this.target.toString();
	}

}
