package io.tensorflux.internal.call;

import java.util.function.Supplier;

import io.tensorflux.FunctionGraph;
import io.tensorflux.FunctionSignature;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;

/**
 * A signature of whichever version of a model is being served at the time of each call.
 */
public final class RoutedFunction implements GraphFunction {

	private final String model;

	private final String name;

	private final Supplier<Lease<ModelVersion>> versions;

	/** Throws if the version being served has no such signature. */
	public RoutedFunction(String model, String name, Supplier<Lease<ModelVersion>> versions) {
		this.model = model;
		this.name = name;
		this.versions = versions;
		lease().close();
	}

	Lease<GraphFunction> lease() {
		return this.versions.get().map(version -> version.function(this.name));
	}

	@Override
	public String name() {
		return this.name;
	}

	@Override
	public FunctionSignature signature() {
		return lease().use(GraphFunction::signature);
	}

	@Override
	public Tensors call(Tensors arguments) {
		return lease().use(function -> function.call(arguments));
	}

	@Override
	public Tensors call(Tensor... arguments) {
		return lease().use(function -> function.call(arguments));
	}

	@Override
	public FunctionGraph graph() {
		return lease().use(GraphFunction::graph);
	}

	@Override
	public String toString() {
		return "signature '%s' of model '%s'".formatted(this.name, this.model);
	}

}
