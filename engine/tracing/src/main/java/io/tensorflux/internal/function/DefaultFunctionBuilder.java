package io.tensorflux.internal.function;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;

import org.jspecify.annotations.Nullable;
import org.tensorflow.op.Ops;

import io.tensorflux.Arguments;
import io.tensorflux.FunctionBuilder;
import io.tensorflux.TensorSpec;
import io.tensorflux.TracedFunction;
import io.tensorflux.internal.capi.Undo;

/** Collects the declaration of a function whose body is a lambda. */
public final class DefaultFunctionBuilder implements FunctionBuilder {

	final FunctionRegistry registry;

	private final String name;

	private final List<TensorSpec> inputs = new ArrayList<>();

	private final List<PlainParameter> parameters = new ArrayList<>();

	private String device = "";

	private boolean xla;

	public DefaultFunctionBuilder(FunctionRegistry registry, String name) {
		this.registry = registry;
		this.name = name;
	}

	@Override
	public FunctionBuilder input(TensorSpec spec) {
		this.inputs.add(spec);
		return this;
	}

	@Override
	public FunctionBuilder parameter(String parameter, Class<?> type) {
		this.parameters.add(new PlainParameter(parameter, type));
		return this;
	}

	@Override
	public FunctionBuilder device(String device) {
		this.device = device;
		return this;
	}

	@Override
	public FunctionBuilder xla(boolean xla) {
		this.xla = xla;
		return this;
	}

	@Override
	public TracedFunction body(BiFunction<Ops, Arguments, ? extends @Nullable Object> body) {
		DefaultTracedFunction function = this.registry
			.register(new FunctionDefinition(this.name, this.inputs, this.parameters, this.device, this.xla, body));
		Undo.onFailure(() -> this.registry.remove(this.name), function::signature);
		return function;
	}

}
