package io.tensorflux.binding.internal;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import io.tensorflux.TensorSpec;
import io.tensorflux.spi.DeclaredSignature;
import io.tensorflux.spi.InputSpecs;

/**
 * Works out the signature that a client's methods would fit, for a fake that has no model
 * to ask.
 */
public final class ImpliedSignature {

	private final BindingOptions options;

	private List<Property> inputs = List.of();

	private boolean inputsAreNamed;

	private final Map<String, Property> outputs = new LinkedHashMap<>();

	private final List<Property> loneResults = new ArrayList<>();

	public ImpliedSignature(BindingOptions options) {
		this.options = options;
	}

	/**
	 * Takes in one method. The one with the most fields decides the inputs, and each adds
	 * its outputs.
	 */
	public void add(List<Property> parameters, Property result) {
		Fields row = new Fields(parameters, List.of(), this.options);
		Fields answer = new Fields(List.of(result), List.of(), this.options);
		Set<String> inRow = row.all.stream().map(Property::ownName).collect(Collectors.toSet());
		// Where a row may have unknown fields, one that is in the answer too is taken to
		// be carried through.
		Set<String> carried = answer.values.stream()
			.map(Property::ownName)
			.filter(inRow::contains)
			.filter(name -> this.options.ignoreUnknownFields()
					|| row.values.stream().noneMatch(field -> field.ownName().equals(name)))
			.collect(Collectors.toSet());
		List<Property> taken = convertible(row.values, carried, true);
		if (taken.size() > this.inputs.size()
				|| (taken.size() == this.inputs.size() && row.isOneObject && !this.inputsAreNamed)) {
			this.inputs = taken;
			this.inputsAreNamed = row.isOneObject;
		}
		for (Property field : convertible(answer.values, carried, false)) {
			if (answer.isOneObject || field.marks().name() != null) {
				this.outputs.putIfAbsent(nameOf(field), field);
			}
			else {
				this.loneResults.add(field);
			}
		}
	}

	/**
	 * Tensors are named as the fields are. An input that may be null or empty may be left
	 * out.
	 */
	public DeclaredSignature signature() {
		Set<String> optional = this.inputs.stream()
			.filter(field -> !field.valueType().equals(field.type()) || field.type().unboxed() != field.type().raw())
			.map(ImpliedSignature::nameOf)
			.collect(Collectors.toSet());
		Stream<Property> results = this.outputs.isEmpty() ? this.loneResults.stream().limit(1)
				: this.outputs.values().stream();
		return new DeclaredSignature(
				new InputSpecs(this.inputs.stream().flatMap(field -> spec(field, true).stream()).toList(), optional,
						Set.of()),
				results.flatMap(field -> spec(field, false).stream()).toList());
	}

	private List<Property> convertible(List<Property> fields, Set<String> carried, boolean input) {
		return fields.stream()
			.filter(field -> !field.marks().version() && !carried.contains(field.ownName())
					&& spec(field, input).isPresent())
			.toList();
	}

	private Optional<TensorSpec> spec(Property field, boolean input) {
		try {
			Class<?> plain = new Conversions(this.options, input, null, field.marks()).of(field.valueType()).plain();
			return Optional.of(PlainCodec.specOf(nameOf(field), plain)).filter(spec -> spec.type() != null);
		}
		catch (MisfitException unknown) {
			return Optional.empty();
		}
	}

	private static String nameOf(Property field) {
		return Objects.requireNonNullElse(field.marks().name(), field.name());
	}

}
