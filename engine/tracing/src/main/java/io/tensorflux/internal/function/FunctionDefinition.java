package io.tensorflux.internal.function;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.apache.commons.lang3.ClassUtils;
import org.jspecify.annotations.Nullable;
import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.types.family.TType;

import io.tensorflux.Arguments;
import io.tensorflux.ConfigurationException;
import io.tensorflux.DType;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfVariable;
import io.tensorflux.TraceException;
import io.tensorflux.UnknownNameException;
import io.tensorflux.internal.autodiff.Gradients;
import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.session.TraceResource;
import io.tensorflux.internal.trace.CodeBlock;
import io.tensorflux.internal.trace.OpRequest;
import io.tensorflux.internal.trace.OutputList;
import io.tensorflux.internal.trace.RecordedOp;
import io.tensorflux.internal.trace.Recorder;

/** A traced function as the user declared it. An empty device means any. */
public record FunctionDefinition(String name, List<TensorSpec> inputs, List<PlainParameter> parameters, String device,
		boolean xla, BiFunction<Ops, Arguments, ? extends @Nullable Object> body) {

	public FunctionDefinition {
		inputs = List.copyOf(inputs);
		parameters = List.copyOf(parameters);
		if (name.isBlank() || name.chars().anyMatch(Character::isISOControl)) {
			throw new ConfigurationException("A function's name is blank or has control characters.",
					"Give it a printable name.");
		}
		List<String> names = Stream
			.concat(inputs.stream().map(TensorSpec::name), parameters.stream().map(PlainParameter::name))
			.toList();
		if (new HashSet<>(names).size() < names.size()) {
			throw new ConfigurationException(
					"The function '%s' has two parameters of one name: %s.".formatted(name, names), "Rename one.");
		}
		for (TensorSpec input : inputs) {
			if (!input.shape().isUnknown() && Arrays.stream(input.shape().asArray()).anyMatch(dim -> dim < -1)) {
				throw new ConfigurationException("The function '%s' declares %s.".formatted(name, input),
						"Give each dimension a length, or -1 for any.");
			}
		}
	}

	boolean hasDeclaredInputs() {
		return this.inputs.stream().allMatch(input -> input.type() != null && !input.shape().isUnknown());
	}

	@Nullable Object run(Ops tf, List<Object> bound, List<Output<?>> operands) {
		return this.body.apply(tf, new BodyArguments(bound, operands));
	}

	/** Declares its backward function. The block runs the forward Java body. */
	FunctionDefinition backward(CompiledTrace trace, CodeBlock forward) {
		trace.draft.record().root.allNodes().filter(RecordedOp::changesStateOrIsRandom).findFirst().ifPresent(node -> {
			throw new TraceException(
					"The function '%s' has no backward function, which would run %s, made at %s, a second time."
						.formatted(this.name, node.opType(), node.line()),
					"Take the gradient inside the function, with Autodiff.gradients.");
		});
		int inputCount = this.inputs.size();
		List<TensorSpec> outputs = trace.signature().outputs();
		List<Integer> differentiable = IntStream.range(0, outputs.size())
			.filter(i -> Optional.ofNullable(outputs.get(i).type()).filter(DType::isFloating).isPresent())
			.boxed()
			.toList();
		List<TensorSpec> inputs = new ArrayList<>(this.inputs);
		differentiable.stream()
			.map(outputs::get)
			.forEach(output -> inputs
				.add(hasDeclaredInputs() ? new TensorSpec("grad_" + output.name(), output.type(), output.shape())
						: new TensorSpec("grad_" + output.name(), null, Shape.unknown())));
		return new FunctionDefinition(this.name + "~backward", inputs, List.of(), this.device, this.xla,
				(tf, arguments) -> {
					List<Output<?>> operands = OutputList.outputs(arguments.toList());
					List<Output<?>> results = forward.apply(tf, operands.subList(0, inputCount));
					Map<String, Object> sources = new LinkedHashMap<>();
					IntStream.range(0, inputCount)
						.filter(i -> DType.find(operands.get(i).dataType()).filter(DType::isFloating).isPresent())
						.forEach(i -> sources.put(inputs.get(i).name(), operands.get(i)));
					for (TraceResource resource : Recorder.of(tf).resources().keySet()) {
						if (resource instanceof TfVariable<?> variable && variable.isTrainable()
								&& sources.putIfAbsent(variable.name(), variable) != null) {
							throw new TraceException("The function '%s' has an input and a variable named '%s'."
								.formatted(this.name, variable.name()),
									"Rename one, so that their gradients can be told apart.");
						}
					}
					List<Output<?>> ys = differentiable.stream().<Output<?>>map(results::get).toList();
					List<Output<?>> dys = IntStream.range(0, ys.size())
						.<Output<?>>mapToObj(i -> OpRequest
							.of(tf, "BroadcastTo", operands.get(inputCount + i),
									OpRequest.of(tf, "Shape", ys.get(i)).first())
							.first())
						.toList();
					Iterator<Output<?>> gradients = Gradients.of(tf, ys, dys, List.copyOf(sources.values()), true)
						.iterator();
					sources.replaceAll((name, source) -> gradients.next());
					return sources;
				});
	}

	/** The operands and plain values of one run of a function's Java body. */
	private final class BodyArguments extends OutputList implements Arguments {

		private final List<Object> bound;

		BodyArguments(List<Object> bound, List<Output<?>> operands) {
			super(operands);
			this.bound = bound;
		}

		@Override
		public <T extends TType> Operand<T> get(String name) {
			return get(index(name, inputs().stream().map(TensorSpec::name).toList()));
		}

		@Override
		public <V> V value(String name, Class<V> type) {
			Object value = this.bound.get(index(name, parameters().stream().map(PlainParameter::name).toList()));
			if (!ClassUtils.primitiveToWrapper(type).isInstance(value)) {
				throw SourceLines.mistake(
						"The parameter '%s' was read as %s at {line}, but it is a %s.".formatted(name,
								type.getSimpleName(), value.getClass().getSimpleName()),
						"Ask for the type that it was declared with.");
			}
			@SuppressWarnings("unchecked") // Class.cast refuses to box
			V typed = (V) value;
			return typed;
		}

		private int index(String name, List<String> names) {
			if (!names.contains(name)) {
				throw new UnknownNameException("The function '%s' has no '%s', asked for at %s.".formatted(name(), name,
						SourceLines.current()), names);
			}
			return names.indexOf(name);
		}

	}

}
