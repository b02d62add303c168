package io.tensorflux.binding.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

import io.tensorflux.TensorSpec;
import io.tensorflux.binding.spi.BindingOptions;

/**
 * The fields of a row. A method's parameter that is a record or a bean is replaced by its
 * properties, and so on down, unless a tensor takes it whole.
 */
final class RowFields {

	/** Entities often refer to each other in cycles, so the search stops here. */
	static final int MAX_NESTING = 4;

	/** The fields that should each have a tensor. */
	final List<RowField> values = new ArrayList<>();

	/** Every field at any depth, the outer ones first. */
	final List<RowField> all = new ArrayList<>();

	/** Whether the row is one object, whose fields go by their own names. */
	final boolean isOneObject;

	RowFields(List<RowField> parameters, List<TensorSpec> rows, BindingOptions options) {
		List<RowField> used = parameters.stream().filter(parameter -> !parameter.marks().ignored()).toList();
		Optional<BeanType> only = (used.size() == 1) ? opened(used.get(0), List.of(), options, true) : Optional.empty();
		this.isOneObject = only.isPresent();
		List<RowField> level = new ArrayList<>(parameters);
		only.ifPresent(bean -> {
			RowField owner = used.get(0);
			level.remove(owner);
			bean.properties.forEach(part -> level
				.add(new RowField(part.name(), part.type(), part.marks(), part.within(owner).reader())));
		});
		for (int depth = 0; !level.isEmpty(); depth++) {
			List<RowField> current = List.copyOf(level);
			level.clear();
			this.all.addAll(current);
			for (RowField field : current.stream().filter(found -> !found.marks().ignored()).toList()) {
				((depth < MAX_NESTING) ? opened(field, rows, options, true) : Optional.<BeanType>empty())
					.ifPresentOrElse(bean -> bean.properties.forEach(part -> level.add(part.within(field))),
							() -> this.values.add(field));
			}
		}
		only.ifPresent(bean -> this.all.add(used.get(0)));
	}

	/**
	 * Returns a field's type as a bean, unless the field counts as one value. It does if
	 * it has a converter, or if a tensor matches it and none matches one of several
	 * parts.
	 */
	static Optional<BeanType> opened(RowField field, List<TensorSpec> rows, BindingOptions options, boolean input) {
		return Conversions.custom(field.valueType(), options, input).isPresent() ? Optional.empty()
				: BeanType.of(field.valueType(), options)
					.filter(bean -> field.match(rows).isEmpty() || (bean.properties.size() > 1
							&& bean.properties.stream().anyMatch(part -> part.within(field).match(rows).isPresent())));
	}

}
