package io.tensorflux.binding.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;
import io.tensorflux.DType;
import io.tensorflux.Examples;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.binding.spi.BindingOptions;
import io.tensorflux.binding.spi.DeclaredType;
import io.tensorflux.binding.spi.NameMatcher;
import io.tensorflux.binding.spi.RowBinding;
import io.tensorflux.binding.spi.RowTypes;
import io.tensorflux.serving.internal.ExampleFeatures;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.spi.Vocabulary;

/**
 * Turns a method's arguments into one row of the inputs, or into a {@code tf.Example} if
 * that is what the function parses. The answers are left to a {@link RowDecoder}.
 */
public final class RowCodec implements RowBinding {

	/** What the message of a mismatch starts with. */
	private final String misfit;

	private final RowFields fields;

	private final List<FieldCodec> codecs = new ArrayList<>();

	private final List<String> names;

	private final Set<String> optional;

	/** Encodes a row that is a map or tensors, and so has no declared fields. */
	private final @Nullable Function<Object, Tensors> whole;

	private final @Nullable String exampleInput;

	private final RowDecoder.Part result;

	public RowCodec(String subject, RowTypes types, ServedFunction served, BindingOptions options) {
		this.misfit = subject + " does not fit the " + served.function();
		MismatchTable mismatches = new MismatchTable(options);
		List<RowField> parameters = RowField.parameters(types);
		InputSpecs specs = served.inputSpecs();
		List<TensorSpec> inputs = served.signature().inputs().stream().map(Rows::rowOf).toList();
		DeclaredType only = (parameters.size() == 1) ? parameters.get(0).type() : DeclaredType.of(Object.class);
		boolean isMap = only.is(Map.class) && Conversions.custom(only, options, true).isEmpty();
		RowFields direct = new RowFields(parameters, inputs, options);
		boolean mayBeExample = (direct.isOneObject || isMap) && inputs.size() == 1
				&& inputs.get(0).type() == DType.STRING
				&& direct.values.stream().allMatch(field -> field.match(inputs).isEmpty());
		List<TensorSpec> features = mayBeExample ? ExampleFeatures.of(served.function()) : List.of();
		List<TensorSpec> wanted = features.isEmpty() ? inputs : features;
		this.exampleInput = features.isEmpty() ? null : inputs.get(0).name();
		this.fields = features.isEmpty() ? direct : new RowFields(parameters, features, options);
		// A feature may have a default, which only the parser knows.
		this.optional = features.isEmpty() ? specs.optional()
				: features.stream().map(TensorSpec::name).collect(Collectors.toSet());
		if (isMap || only.is(Tensors.class)) {
			this.whole = isMap ? new MapEncoder(new InputSpecs(wanted, this.optional, specs.ragged()), options,
					served.function())::encode : Tensors.class::cast;
		}
		else {
			this.whole = null;
			pairAll(wanted, specs.ragged(), mismatches);
		}
		this.names = List.copyOf(this.codecs.stream().map(codec -> codec.row.name()).toList());
		this.result = new RowDecoder(served.signature().outputs().stream().map(Rows::rowOf).toList(),
				served.id().version(), this.fields.all, this.codecs.stream().map(codec -> codec.field.name()).toList(),
				mismatches)
			.whole(RowField.of(types.result(), answer -> answer));
		mismatches.throwIfAny(this.misfit, served.signature());
	}

	@Override
	public Tensors encode(@Nullable Object[] arguments) {
		Object first = (arguments.length == 1) ? arguments[0] : arguments;
		if (first == null && (this.whole != null || this.fields.isOneObject)) {
			throw new InvalidInputException("The row is null.", "Give it a value.");
		}
		Tensors row = (this.whole != null) ? this.whole.apply(Objects.requireNonNull(first)) : encodeFields(arguments);
		return (this.exampleInput != null) ? Tensors.of(this.exampleInput, Tensor.ofByteString(Examples.encode(row)))
				: row;
	}

	@Override
	public Object decode(Tensors outputs, @Nullable Object[] arguments) {
		return Objects.requireNonNull(this.result.of(outputs, arguments));
	}

	@Override
	public Map<String, String> fieldsByInput() {
		return this.codecs.stream().collect(Collectors.toMap(codec -> codec.row.name(), codec -> codec.field.name()));
	}

	@Override
	public void checkEnums(Map<String, Vocabulary> vocabularies) {
		List<String> misses = new ArrayList<>();
		for (FieldCodec codec : this.codecs) {
			Vocabulary vocabulary = (this.exampleInput == null) ? vocabularies.get(codec.row.name()) : null;
			codec.constants.forEach((constant, sent) -> {
				if (vocabulary != null && vocabulary.countUnknown(sent) > 0) {
					misses.add(EnumConstants.miss(constant, sent, codec.row.name(), vocabulary));
				}
			});
		}
		if (!misses.isEmpty()) {
			throw new ConfigurationException(this.misfit + ":\n\n    " + String.join("\n    ", misses) + "\n",
					EnumConstants.FIX);
		}
	}

	private Tensors encodeFields(@Nullable Object[] arguments) {
		List<String> present = this.names;
		List<Tensor> tensors = new ArrayList<>(this.codecs.size());
		for (FieldCodec codec : this.codecs) {
			Object value = RowField.present(codec.field.reader().apply(arguments));
			Tensor tensor = (value != null) ? codec.encode(value)
					: codec.encodeNull(this.optional.contains(codec.row.name()));
			if (tensor != null) {
				tensors.add(tensor);
			}
			else {
				present = present.stream().filter(name -> !name.equals(codec.row.name())).toList();
			}
		}
		return Tensors.of(present, tensors);
	}

	private void pairAll(List<TensorSpec> wanted, Set<String> ragged, MismatchTable mismatches) {
		List<TensorSpec> required = wanted.stream().filter(row -> !this.optional.contains(row.name())).toList();
		List<TensorSpec> forLoneValue = (wanted.size() == 1) ? wanted : required;
		boolean lone = !this.fields.isOneObject && this.fields.values.size() == 1 && forLoneValue.size() == 1;
		List<TensorSpec> unused = new ArrayList<>(wanted);
		List<RowField> unknown = new ArrayList<>();
		for (RowField field : this.fields.values) {
			TensorSpec row = field.match(wanted)
				.orElse((lone && field.marks().name() == null) ? forLoneValue.get(0) : null);
			if (row == null) {
				unknown.add(field);
			}
			else if (unused.remove(row)) {
				mismatches.pair(field, row, true, ragged.contains(row.name())).ifPresent(this.codecs::add);
			}
			else {
				mismatches.add(field, row, "another field has this tensor");
			}
		}
		// A misspelt input with a default would otherwise be left out in silence.
		unknown.stream()
			.filter(field -> !mismatches.options().ignoreUnknownFields() || field.marks().name() != null
					|| unused.stream()
						.anyMatch(row -> NameMatcher.looksMisspelt(field.ownName(), row.name())
								|| NameMatcher.looksMisspelt(field.name(), row.name())))
			.forEach(field -> mismatches.noTensor(field, wanted));
		unused.stream().filter(required::contains).forEach(row -> mismatches.add("-", row, "this input is missing"));
	}

}
