package io.tensorflux.reactive;

import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

import org.jspecify.annotations.Nullable;

import io.tensorflux.DType;
import io.tensorflux.Examples;
import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.ExampleFeatures;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.spi.Reflection;

/**
 * Turns a client method's arguments into one row of the inputs, or into a
 * {@code tf.Example} if that is what the function parses.
 */
final class RowEncoder {

	private final List<FieldCodec> codecs = new ArrayList<>();

	private final List<Method> accessors = new ArrayList<>();

	private final List<String> names;

	private final boolean whole;

	private @Nullable String exampleInput;

	RowEncoder(List<ClientField> parameters, ServedFunction served, Mismatches mismatches) {
		GraphFunction function = served.function();
		InputSpecs specs = served.inputSpecs();
		List<TensorSpec> inputs = function.signature().inputs().stream().map(Rows::rowOf).toList();
		Class<?> only = (parameters.size() == 1) ? parameters.get(0).type() : Object.class;
		this.whole = only == Tensors.class;
		List<ClientField> fields = parameters;
		if (only.isRecord()) {
			fields = Arrays.stream(only.getRecordComponents()).map(ClientField::of).toList();
			Arrays.stream(only.getRecordComponents()).map(RecordComponent::getAccessor).forEach(this.accessors::add);
			this.accessors.forEach(accessor -> accessor.setAccessible(true));
		}
		boolean oneString = only.isRecord() && inputs.size() == 1 && inputs.get(0).type() == DType.STRING
				&& fields.stream().allMatch(field -> field.match(inputs).isEmpty());
		List<TensorSpec> features = oneString ? ExampleFeatures.of(function) : List.of();
		this.exampleInput = features.isEmpty() ? null : inputs.get(0).name();
		if (!this.whole) {
			List<TensorSpec> wanted = features.isEmpty() ? inputs : features;
			List<TensorSpec> required = specs.required().stream().map(Rows::rowOf).toList();
			boolean lone = !only.isRecord() && fields.size() == 1 && required.size() == 1
					&& fields.get(0).match(wanted).isEmpty();
			mismatches.bind(fields, lone ? required : wanted, !only.isRecord(), true)
				.forEach(codec -> this.codecs
					.add(specs.ragged().contains(codec.row.name()) ? codec.takingRagged() : codec));
			// A feature may have a default.
			mismatches.requireAll(features.isEmpty() ? required : List.of(), this.codecs);
		}
		this.names = List.copyOf(this.codecs.stream().map(codec -> codec.row.name()).toList());
	}

	Tensors encode(@Nullable Object[] arguments) {
		if ((this.whole || !this.accessors.isEmpty()) && arguments[0] == null) {
			throw new InvalidInputException("The row is null.", "Give it a value.");
		}
		if (this.whole) {
			return (Tensors) Objects.requireNonNull(arguments[0]);
		}
		Tensor[] tensors = new Tensor[this.codecs.size()];
		for (int i = 0; i < tensors.length; i++) {
			Method accessor = this.accessors.isEmpty() ? null : this.accessors.get(i);
			tensors[i] = this.codecs.get(i)
				.encode((accessor != null) ? Reflection.call(accessor.getName(), () -> accessor.invoke(arguments[0]))
						: arguments[i]);
		}
		Tensors row = Tensors.of(this.names, List.of(tensors));
		return (this.exampleInput != null)
				? Tensors.of(this.exampleInput, Tensor.ofByteStrings(new byte[][] { Examples.encode(row) }).reshape())
				: row;
	}

}
