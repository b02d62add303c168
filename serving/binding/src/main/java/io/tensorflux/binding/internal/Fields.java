package io.tensorflux.binding.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

import io.tensorflux.TensorSpec;

/**
 * The fields of a row: a method's parameters, with records and beans opened up as far as
 * no tensor takes them whole.
 */
final class Fields {

	/**
	 * Entities refer to each other without end, and nobody nests features deeper than
	 * this.
	 */
	static final int MAX_NESTING = 4;

	/** The fields that should each have a tensor. */
	final List<Property> values = new ArrayList<>();

	/** Every field at any depth, the outer ones first. */
	final List<Property> all = new ArrayList<>();

	/** Whether the row is one object, whose fields go by their own names. */
	final boolean isOneObject;

	Fields(List<Property> parameters, List<TensorSpec> rows, BindingOptions options) {
		List<Property> used = parameters.stream().filter(parameter -> !parameter.marks().ignored()).toList();
		Optional<Structure> only = (used.size() == 1) ? opened(used.get(0), List.of(), options, true)
				: Optional.empty();
		this.isOneObject = only.isPresent();
		List<Property> level = new ArrayList<>(parameters);
		only.ifPresent(structure -> {
			Property owner = used.get(0);
			level.remove(owner);
			structure.properties.forEach(part -> level
				.add(new Property(part.name(), part.type(), part.marks(), part.within(owner).reader())));
		});
		for (int depth = 0; !level.isEmpty(); depth++) {
			List<Property> current = List.copyOf(level);
			level.clear();
			this.all.addAll(current);
			for (Property field : current.stream().filter(found -> !found.marks().ignored()).toList()) {
				((depth < MAX_NESTING) ? opened(field, rows, options, true) : Optional.<Structure>empty())
					.ifPresentOrElse(structure -> structure.properties.forEach(part -> level.add(part.within(field))),
							() -> this.values.add(field));
			}
		}
		only.ifPresent(structure -> this.all.add(used.get(0)));
	}

	/**
	 * Returns the parts of a field, unless it is one value: through a converter, or as
	 * the wrapper of a value that has a tensor.
	 */
	static Optional<Structure> opened(Property field, List<TensorSpec> rows, BindingOptions options, boolean input) {
		return options.converter(field.valueType(), input).isPresent() ? Optional.empty() : Structure
			.of(field.valueType(), options)
			.filter(structure -> field.match(rows).isEmpty() || (structure.properties.size() > 1
					&& structure.properties.stream().anyMatch(part -> part.within(field).match(rows).isPresent())));
	}

}
