package io.tensorflux.internal.function;

import java.util.List;

import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.types.family.TType;

import io.tensorflux.Arguments;
import io.tensorflux.TensorSpec;
import io.tensorflux.TraceException;
import io.tensorflux.UnknownNameException;
import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.trace.OutputList;

/** The operands and plain values of one run of a function's Java body. */
final class BodyArguments extends OutputList implements Arguments {

	private final FunctionDefinition definition;

	private final List<Object> bound;

	BodyArguments(FunctionDefinition definition, List<Object> bound, List<Output<?>> operands) {
		super(operands);
		this.definition = definition;
		this.bound = bound;
	}

	@Override
	public <T extends TType> Operand<T> get(String name) {
		return get(index(name, this.definition.inputs().stream().map(TensorSpec::name).toList()));
	}

	@Override
	public <V> V value(String name, Class<V> type) {
		Object value = this.bound
			.get(index(name, this.definition.parameters().stream().map(PlainParameter::name).toList()));
		if (!PlainParameter.boxed(type).isInstance(value)) {
			throw new TraceException(
					"The parameter '%s' was read as %s at %s, but it is a %s.".formatted(name, type.getSimpleName(),
							SourceLines.current(), value.getClass().getSimpleName()),
					"Ask for the type that it was declared with.");
		}
		@SuppressWarnings("unchecked") // Class.cast refuses to box
		V typed = (V) value;
		return typed;
	}

	private int index(String name, List<String> names) {
		if (!names.contains(name)) {
			throw new UnknownNameException("The function '%s' has no '%s', asked for at %s."
				.formatted(this.definition.name(), name, SourceLines.current()), names);
		}
		return names.indexOf(name);
	}

}
