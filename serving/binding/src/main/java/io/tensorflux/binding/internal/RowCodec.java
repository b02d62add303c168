package io.tensorflux.binding.internal;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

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

	private final RowDecoder.@Nullable Part result;

	private final List<FieldCodec> outputCodecs = new ArrayList<>();

	private final @Nullable Set<String> outputs;

	private final int item;

	/** The name of the parameter that is the item, or an empty text. */
	private final String itemName;

	private final ListLayout layout;

	private final List<FieldCodec> itemCodecs;

	/** What reads each of an item's own fields straight from it, which is faster. */
	private final Map<String, Function<Object, @Nullable Object>> itemProperties = new HashMap<>();

	private final boolean takesLists;

	public RowCodec(String subject, RowTypes types, ServedFunction served, BindingOptions options) {
		this.misfit = subject + " does not fit the " + served.function();
		MismatchTable mismatches = new MismatchTable(options);
		List<RowField> parameters = RowField.parameters(types);
		this.item = types.item();
		this.itemName = (this.item >= 0) ? parameters.get(this.item).name() : "";
		this.layout = new ListLayout(served.signature());
		if (this.item >= 0) {
			BeanType.of(parameters.get(this.item).type(), options)
				.ifPresent(bean -> bean.properties
					.forEach(part -> this.itemProperties.put(this.itemName + "." + part.name(), part.reader())));
		}
		InputSpecs specs = served.inputSpecs();
		List<TensorSpec> inputs = served.signature().inputs().stream().map(Rows::rowOf).toList();
		DeclaredType only = (parameters.size() == 1) ? parameters.get(0).type() : DeclaredType.of(Object.class);
		boolean isMap = only.is(Map.class) && Conversions.custom(only, options, true).isEmpty();
		RowFields direct = new RowFields(parameters, inputs, options);
		boolean mayBeExample = (direct.isOneObject || isMap || this.item >= 0) && inputs.size() == 1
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
		this.itemCodecs = this.codecs.stream().filter(codec -> isOfItem(codec.field)).toList();
		this.takesLists = (this.exampleInput != null) ? this.layout.hasBatchAxis(this.exampleInput)
				: !this.itemCodecs.isEmpty()
						&& this.itemCodecs.stream().allMatch(codec -> this.layout.hasBatchAxis(codec.row.name()));
		// An answer carries the item's id rather than that of what the items share.
		List<RowField> sent = this.fields.all.stream().sorted(Comparator.comparing(field -> !isOfItem(field))).toList();
		this.result = new RowDecoder(served.signature().outputs().stream().map(Rows::rowOf).toList(),
				served.id().version(), sent, this.codecs.stream().map(codec -> codec.field.name()).toList(), mismatches,
				this.outputCodecs)
			.whole(RowField.of(types.result(), answer -> answer));
		boolean mayRank = this.item < 0 && parameters.size() > 1 && types.result().type().isCollection();
		mismatches.throwIfAny(this.misfit,
				mayRank ? "To score a list of items, mark each other parameter with @TfShared. " : "",
				served.signature());
		this.outputs = (this.result == null && types.result().type().is(Tensors.class)) ? null
				: this.outputCodecs.stream()
					.map(codec -> codec.row.name())
					.collect(Collectors.collectingAndThen(Collectors.toSet(),
							read -> (read.size() < served.signature().outputs().size()) ? read : null));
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
		if (this.result == null) {
			return outputs;
		}
		Object[] values = new Object[this.outputCodecs.size()];
		for (int i = 0; i < values.length; i++) {
			FieldCodec codec = this.outputCodecs.get(i);
			values[i] = codec.decode(outputs.get(codec.row.name()));
		}
		return Objects.requireNonNull(this.result.of(values, arguments));
	}

	@Override
	public @Nullable Set<String> outputs() {
		return this.outputs;
	}

	@Override
	public boolean takesLists() {
		return this.takesLists;
	}

	@Override
	public Tensors encodeList(@Nullable Object[] arguments, List<?> items) {
		@Nullable Object[] row = arguments.clone();
		if (this.exampleInput != null) {
			return Rows.join(items.stream().map(value -> encode(with(row, value))).toList(), Tensor::stack);
		}
		Map<String, Tensor> inputs = new TreeMap<>();
		for (FieldCodec codec : this.codecs) {
			boolean ofItem = this.itemCodecs.contains(codec);
			Tensor tensor = ofItem ? encodeColumn(codec, row, items) : encodeField(codec, row);
			if (tensor != null) {
				inputs.put(codec.row.name(),
						ofItem ? tensor : this.layout.shared(codec.row.name(), tensor, items.size()));
			}
		}
		return Tensors.of(inputs);
	}

	@Override
	public List<Object> decodeList(Tensors outputs, @Nullable Object[] arguments, List<?> items) {
		int count = items.size();
		RowDecoder.Part part = this.result;
		if (part == null) {
			return IntStream.range(0, count).<Object>mapToObj(i -> rowOf(outputs, i, count)).toList();
		}
		List<List<Object>> columns = new ArrayList<>();
		for (FieldCodec codec : this.outputCodecs) {
			Tensor output = outputs.get(codec.row.name());
			Tensor common = this.layout.common(codec.row.name(), output, count);
			columns.add((common != null) ? Stream.generate(() -> codec.decode(common)).limit(count).toList()
					: codec.decodeAll(output));
		}
		if (part instanceof RowDecoder.Output lone) {
			return columns.get(lone.codec());
		}
		@Nullable Object[] row = arguments.clone();
		Object[] values = new Object[columns.size()];
		return IntStream.range(0, count).mapToObj(i -> {
			Arrays.setAll(values, column -> columns.get(column).get(i));
			return Objects.requireNonNull(part.of(values, with(row, items.get(i))));
		}).toList();
	}

	@Override
	public Tensors rowOf(Tensors outputs, int index, int count) {
		return Tensors.of(outputs.names(),
				outputs.names()
					.stream()
					.map(name -> Objects.requireNonNullElseGet(this.layout.common(name, outputs.get(name), count),
							() -> outputs.get(name).row(index)))
					.toList());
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
			Tensor tensor = encodeField(codec, arguments);
			if (tensor != null) {
				tensors.add(tensor);
			}
			else {
				present = present.stream().filter(name -> !name.equals(codec.row.name())).toList();
			}
		}
		return Tensors.of(present, tensors);
	}

	/** Returns null to leave the input out. */
	private @Nullable Tensor encodeField(FieldCodec codec, @Nullable Object[] arguments) {
		Object value = RowField.present(codec.field.reader().apply(arguments));
		return (value != null) ? codec.encode(value) : codec.encodeNull(this.optional.contains(codec.row.name()));
	}

	/** Returns null if every item leaves the input out. */
	private @Nullable Tensor encodeColumn(FieldCodec codec, @Nullable Object[] row, List<?> items) {
		Function<Object, @Nullable Object> property = this.itemProperties.get(codec.field.name());
		Tensor gathered = codec.gather(items,
				(property != null) ? property : each -> codec.field.reader().apply(with(row, each)));
		if (gathered != null) {
			return gathered;
		}
		List<Tensor> given = items.stream()
			.map(each -> encodeField(codec, with(row, each)))
			.filter(Objects::nonNull)
			.toList();
		if (!given.isEmpty() && given.size() < items.size()) {
			throw new InvalidInputException(
					"The field '" + codec.field.name() + "' is null in only some items, and they go into one call.",
					"Give it in all, or in none.");
		}
		return given.isEmpty() ? null : codec.join(given);
	}

	private @Nullable Object[] with(@Nullable Object[] row, @Nullable Object value) {
		row[this.item] = value;
		return row;
	}

	private boolean isOfItem(RowField field) {
		return this.fields.isOneObject || (field.name() + ".").startsWith(this.itemName + ".");
	}

	/**
	 * A parameter's name seldom is that of its input if it holds a list. So a lone value
	 * gets the input that is left, or the one that is left with or without a batch axis.
	 */
	private Optional<TensorSpec> leftFor(RowField field, List<TensorSpec> required) {
		List<TensorSpec> left = required.stream()
			.filter(row -> this.fields.values.stream()
				.noneMatch(other -> other.match(required).equals(Optional.of(row))))
			.toList();
		List<TensorSpec> fitting = left.stream()
			.filter(row -> left.size() == 1 || this.layout.hasBatchAxis(row.name()) == isOfItem(field))
			.toList();
		boolean isLone = this.item >= 0 && !this.fields.isOneObject && !field.name().contains(".")
				&& field.marks().name() == null;
		return (isLone && fitting.size() == 1) ? Optional.of(fitting.get(0)) : Optional.empty();
	}

	private void pairAll(List<TensorSpec> wanted, Set<String> ragged, MismatchTable mismatches) {
		List<TensorSpec> required = wanted.stream().filter(row -> !this.optional.contains(row.name())).toList();
		List<TensorSpec> forLoneValue = (wanted.size() == 1) ? wanted : required;
		boolean lone = !this.fields.isOneObject && this.fields.values.size() == 1 && forLoneValue.size() == 1;
		List<TensorSpec> unused = new ArrayList<>(wanted);
		List<RowField> unknown = new ArrayList<>();
		for (RowField field : this.fields.values) {
			TensorSpec row = field.match(wanted)
				.or(() -> leftFor(field, required))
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
