package io.tensorflux.binding.internal;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;

import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.binding.spi.DeclaredType;
import io.tensorflux.binding.spi.FieldMarks;

/**
 * Turns one row of the outputs into a method's result, which may also carry fields of the
 * row that was sent.
 *
 * @param rows one row of each output
 * @param sent the fields of the row that was sent
 * @param taken the names of those that go to the model
 * @param codecs gathers the codec of each output that the result reads
 */
record RowDecoder(List<TensorSpec> rows, long version, List<RowField> sent, List<String> taken,
		MismatchTable mismatches, List<FieldCodec> codecs) {

	private static final Part NOTHING = (outputs, arguments) -> null;

	/** Returns null if the result is the outputs as they are. */
	@Nullable Part whole(RowField result) {
		DeclaredType type = result.type();
		if (type.is(Tensors.class) || type.boxed() == Void.class) {
			return null;
		}
		if (type.is(Map.class) && type.raw().isAssignableFrom(LinkedHashMap.class)) {
			return map(type.argument(Map.class, 1));
		}
		return RowFields.opened(result, List.of(), this.mismatches.options(), false)
			.map(bean -> object(result, bean, 0))
			.orElseGet(() -> (this.rows.size() == 1 && result.marks().name() == null) ? value(result, this.rows.get(0))
					: field(result, 0));
	}

	private Part map(DeclaredType values) {
		Map<String, Part> parts = new LinkedHashMap<>();
		for (TensorSpec row : this.rows) {
			DeclaredType type = (values.raw() == Object.class) ? DeclaredType.of(ClientSource.javaType(row, false))
					: values;
			parts.put(row.name(), value(new RowField(row.name(), type, FieldMarks.NONE, map -> map), row));
		}
		return (outputs, arguments) -> {
			Map<String, @Nullable Object> map = new LinkedHashMap<>();
			parts.forEach((name, part) -> map.put(name, part.of(outputs, arguments)));
			return map;
		};
	}

	private Part object(RowField owner, BeanType bean, int depth) {
		Function<@Nullable Object[], Object> factory = bean.factory().orElse(null);
		if (factory == null) {
			this.mismatches.add(owner, "-",
					"this class needs setters, or a constructor that takes its fields and is compiled with -parameters");
			return NOTHING;
		}
		List<Part> parts = bean.settable()
			.stream()
			.map(part -> field((depth == 0) ? part : part.within(owner), depth))
			.toList();
		return (outputs, arguments) -> {
			@Nullable Object[] values = new Object[parts.size()];
			Arrays.setAll(values, i -> parts.get(i).of(outputs, arguments));
			return owner.wrap(factory.apply(values));
		};
	}

	private Part field(RowField field, int depth) {
		if (field.marks().version() && field.type().unboxed() == long.class) {
			return (outputs, arguments) -> this.version;
		}
		Optional<TensorSpec> row = field.marks().ignored() ? Optional.empty() : field.match(this.rows);
		Optional<RowField> carried = (row.isEmpty() && field.marks().name() == null) ? carried(field)
				: Optional.empty();
		if (carried.isPresent()) {
			return (outputs, arguments) -> carried.get().reader().apply(arguments);
		}
		if (field.marks().ignored()) {
			return NOTHING;
		}
		Optional<BeanType> parts = (depth < RowFields.MAX_NESTING)
				? RowFields.opened(field, this.rows, this.mismatches.options(), false) : Optional.empty();
		if (parts.isPresent()) {
			return object(field, parts.get(), depth + 1);
		}
		if (row.isEmpty()) {
			this.mismatches.noTensor(field, this.rows);
		}
		return row.map(found -> value(field, found)).orElse(NOTHING);
	}

	/**
	 * Finds the row's field to copy into the answer. A field that the model takes is
	 * copied only to one marked as ignored, or a missing output would silently echo the
	 * input.
	 */
	private Optional<RowField> carried(RowField field) {
		return this.sent.stream()
			.filter(source -> source.ownName().equals(field.ownName())
					&& (field.marks().ignored() || !this.taken.contains(source.name()))
					&& field.type().boxed().isAssignableFrom(source.type().boxed())
					&& field.type().arguments().equals(source.type().arguments()))
			.findFirst();
	}

	private Part value(RowField field, TensorSpec row) {
		int index = this.codecs.size();
		this.mismatches.pair(field, row, false, false).ifPresent(this.codecs::add);
		return new Output(index);
	}

	/** Makes one part of the result. */
	interface Part {

		/** The outputs are what each of the codecs has read. */
		@Nullable Object of(Object[] outputs, @Nullable Object[] arguments);

	}

	/** A part that is just what one codec has read. */
	record Output(int codec) implements Part {

		@Override
		public Object of(Object[] outputs, @Nullable Object[] arguments) {
			return outputs[this.codec];
		}

	}

}
