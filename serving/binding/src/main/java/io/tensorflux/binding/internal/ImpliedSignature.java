package io.tensorflux.binding.internal;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import org.tensorflow.ndarray.Shape;

import io.tensorflux.TensorSpec;
import io.tensorflux.binding.spi.BindingOptions;
import io.tensorflux.binding.spi.RowTypes;
import io.tensorflux.spi.DeclaredSignature;
import io.tensorflux.spi.InputSpecs;

/** Works out the signature that a client's methods would fit, for a fake model. */
public final class ImpliedSignature {

	private final BindingOptions options;

	private List<RowField> inputs = List.of();

	private boolean inputsAreNamed;

	private final Map<String, RowField> outputs = new LinkedHashMap<>();

	private final List<RowField> loneResults = new ArrayList<>();

	/** The method with the most fields decides the inputs, and each adds its outputs. */
	public ImpliedSignature(List<RowTypes> methods, BindingOptions options) {
		this.options = options;
		methods.forEach(this::add);
	}

	private void add(RowTypes method) {
		RowFields row = new RowFields(RowField.parameters(method), List.of(), this.options);
		RowFields answer = new RowFields(List.of(RowField.of(method.result(), result -> result)), List.of(),
				this.options);
		Set<String> inRow = row.all.stream().map(RowField::ownName).collect(Collectors.toSet());
		// A field of both the row and the answer is copied across, and is no tensor, if
		// the row ignores it or may have unknown fields.
		Set<String> carried = answer.values.stream()
			.map(RowField::ownName)
			.filter(inRow::contains)
			.filter(name -> this.options.ignoreUnknownFields()
					|| row.values.stream().noneMatch(field -> field.ownName().equals(name)))
			.collect(Collectors.toSet());
		List<RowField> fields = convertible(row.values, carried, true);
		List<RowField> taken = (method.item() >= 0) ? byOwnNames(fields) : fields;
		if (taken.size() > this.inputs.size()
				|| (taken.size() == this.inputs.size() && row.isOneObject && !this.inputsAreNamed)) {
			this.inputs = taken;
			this.inputsAreNamed = row.isOneObject;
		}
		for (RowField field : convertible(answer.values, carried, false)) {
			if (answer.isOneObject || field.marks().name() != null) {
				this.outputs.putIfAbsent(nameOf(field), field);
			}
			else {
				this.loneResults.add(field);
			}
		}
	}

	/** Names the tensors as the fields. An input that may be null may be left out. */
	public DeclaredSignature signature() {
		Set<String> optional = this.inputs.stream()
			.filter(field -> !field.valueType().equals(field.type()) || field.type().unboxed() != field.type().raw())
			.map(ImpliedSignature::nameOf)
			.collect(Collectors.toSet());
		Stream<RowField> results = this.outputs.isEmpty() ? this.loneResults.stream().limit(1)
				: this.outputs.values().stream();
		return new DeclaredSignature(
				new InputSpecs(this.inputs.stream().flatMap(field -> spec(field, true).stream()).toList(), optional,
						Set.of()),
				results.flatMap(field -> spec(field, false).stream()).toList());
	}

	/** Drops the names of the parameters from those of their fields, unless two clash. */
	private static List<RowField> byOwnNames(List<RowField> fields) {
		return (fields.stream().map(RowField::ownName).distinct().count() < fields.size()) ? fields
				: fields.stream()
					.map(field -> new RowField(field.ownName(), field.type(), field.marks(), field.reader()))
					.toList();
	}

	private List<RowField> convertible(List<RowField> fields, Set<String> carried, boolean input) {
		return fields.stream()
			.filter(field -> !field.marks().version() && !carried.contains(field.ownName())
					&& spec(field, input).isPresent())
			.toList();
	}

	private Optional<TensorSpec> spec(RowField field, boolean input) {
		try {
			Conversion conversion = Conversions.find(field, null, this.options, input);
			Shape batch = Shape.of(LongStream.generate(() -> -1).limit(conversion.levels() + 1L).toArray());
			return Optional.ofNullable(FieldCodec.TYPES.get(conversion.element()))
				.map(type -> new TensorSpec(nameOf(field), type, batch));
		}
		catch (MisfitException unknown) {
			return Optional.empty();
		}
	}

	private static String nameOf(RowField field) {
		return Objects.requireNonNullElse(field.marks().name(), field.name());
	}

}
