package io.tensorflux.binding.internal;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.TensorSpec;
import io.tensorflux.binding.spi.DeclaredType;
import io.tensorflux.binding.spi.FieldMarks;
import io.tensorflux.binding.spi.NameMatcher;
import io.tensorflux.binding.spi.RowTypes;

/**
 * A parameter of a method, or a property of a record, bean or data class.
 *
 * @param reader takes it from the object that has it, or from a method's arguments
 */
record RowField(String name, DeclaredType type, FieldMarks marks, Function<Object, @Nullable Object> reader) {

	private static final Map<Class<?>, Class<?>> OPTIONAL_NUMBERS = Map.of(OptionalInt.class, int.class,
			OptionalLong.class, long.class, OptionalDouble.class, double.class);

	static List<RowField> parameters(RowTypes types) {
		return IntStream.range(0, types.parameters().size())
			.mapToObj(i -> of(types.parameters().get(i), arguments -> ((Object[]) arguments)[i]))
			.toList();
	}

	static RowField of(RowTypes.Declaration declared, Function<Object, @Nullable Object> reader) {
		return new RowField(declared.name(), declared.type(), declared.marks(), reader);
	}

	/** Returns this field as reached through its owner. It is null if the owner is. */
	RowField within(RowField owner) {
		return new RowField(owner.name + "." + this.name, this.type, this.marks, root -> {
			Object value = present(owner.reader.apply(root));
			return (value != null) ? this.reader.apply(value) : null;
		});
	}

	/** Returns its type without an {@code Optional} around it. */
	DeclaredType valueType() {
		if (this.type.raw() == Optional.class) {
			return this.type.argument(Optional.class, 0);
		}
		Class<?> number = OPTIONAL_NUMBERS.get(this.type.raw());
		return (number != null) ? DeclaredType.of(number) : this.type;
	}

	/** Puts the {@code Optional} back around a value. */
	Object wrap(Object value) {
		Class<?> raw = this.type.raw();
		if (raw == OptionalInt.class) {
			return OptionalInt.of((Integer) value);
		}
		if (raw == OptionalLong.class) {
			return OptionalLong.of((Long) value);
		}
		if (raw == OptionalDouble.class) {
			return OptionalDouble.of((Double) value);
		}
		return (raw == Optional.class) ? Optional.of(value) : value;
	}

	/** Returns what an {@code Optional} holds, or any other value as it is. */
	static @Nullable Object present(@Nullable Object value) {
		if (value instanceof OptionalInt number) {
			return number.isPresent() ? number.getAsInt() : null;
		}
		if (value instanceof OptionalLong number) {
			return number.isPresent() ? number.getAsLong() : null;
		}
		if (value instanceof OptionalDouble number) {
			return number.isPresent() ? number.getAsDouble() : null;
		}
		return (value instanceof Optional<?> optional) ? optional.orElse(null) : value;
	}

	/** Returns the last part of a name such as {@code card.country}. */
	String ownName() {
		return this.name.substring(this.name.lastIndexOf('.') + 1);
	}

	/**
	 * Finds its tensor. The field {@code card.ageDays} is {@code card_age_days} if there
	 * is one, and else {@code age_days}.
	 */
	Optional<TensorSpec> match(List<TensorSpec> specs) {
		String exact = this.marks.name();
		if (exact != null) {
			return specs.stream().filter(spec -> spec.name().equals(exact)).findFirst();
		}
		List<String> path = List.of(this.name.split("\\.", -1));
		// Java calls the property of isOnline() "online", and Kotlin calls it "isOnline".
		Stream<String> otherSpelling = (this.type.unboxed() != boolean.class) ? Stream.empty()
				: Stream.of(ownName().matches("is\\p{Lu}.*") ? ownName().substring(2) : "is_" + ownName());
		return Stream
			.concat(IntStream.range(0, path.size()).mapToObj(from -> String.join(".", path.subList(from, path.size()))),
					otherSpelling)
			.flatMap(candidate -> NameMatcher.find(candidate, specs, TensorSpec::name).stream())
			.findFirst();
	}

	@Override
	public String toString() {
		return this.type + " " + this.name;
	}

}
