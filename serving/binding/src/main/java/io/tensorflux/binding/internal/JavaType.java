package io.tensorflux.binding.internal;

import java.lang.invoke.MethodType;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import io.tensorflux.support.Reflection;

/**
 * A type whose variables have been replaced, as in a method that a client inherits from a
 * generic interface.
 *
 * @param raw its class
 * @param arguments its type arguments, or those of an array's elements. They are missing
 * for a raw type.
 */
public record JavaType(Class<?> raw, List<JavaType> arguments) {

	private static final JavaType OBJECT = of(Object.class);

	public static JavaType of(Class<?> raw, JavaType... arguments) {
		return new JavaType(raw, List.of(arguments));
	}

	/** Returns what the declared type of a member means in this type. */
	public JavaType resolve(Type declared) {
		if (declared instanceof ParameterizedType generic) {
			return new JavaType((Class<?>) generic.getRawType(),
					Arrays.stream(generic.getActualTypeArguments()).map(this::resolve).toList());
		}
		if (declared instanceof WildcardType wildcard) {
			return resolve((wildcard.getLowerBounds().length > 0) ? wildcard.getLowerBounds()[0]
					: wildcard.getUpperBounds()[0]);
		}
		if (declared instanceof GenericArrayType array) {
			JavaType element = resolve(array.getGenericComponentType());
			return new JavaType(element.raw.arrayType(), element.arguments);
		}
		if (declared instanceof TypeVariable<?> variable) {
			return (variable.getGenericDeclaration() instanceof Class<?> owner)
					? argument(owner, List.of(owner.getTypeParameters()).indexOf(variable)) : OBJECT;
		}
		return of((Class<?>) declared);
	}

	/**
	 * Returns a type argument of one of its supertypes, such as the elements of an
	 * {@code Iterable}.
	 */
	public JavaType argument(Class<?> supertype, int index) {
		if (this.raw == supertype) {
			return (index < this.arguments.size()) ? this.arguments.get(index) : OBJECT;
		}
		return Stream
			.concat(Stream.ofNullable(this.raw.getGenericSuperclass()), Arrays.stream(this.raw.getGenericInterfaces()))
			.map(this::resolve)
			.filter(parent -> parent.is(supertype))
			.findFirst()
			.map(parent -> parent.argument(supertype, index))
			.orElse(OBJECT);
	}

	public boolean is(Class<?> supertype) {
		return supertype.isAssignableFrom(this.raw);
	}

	/**
	 * Tells whether it is a collection. A record or a path that can be iterated is none.
	 */
	public boolean isCollection() {
		return this.raw == Iterable.class || is(Collection.class)
				|| (is(Iterable.class) && !this.raw.isRecord() && !is(Path.class));
	}

	/** Returns the type of the elements of an array or a collection. */
	public JavaType element() {
		return this.raw.isArray() ? new JavaType(this.raw.getComponentType(), this.arguments)
				: argument(Iterable.class, 0);
	}

	/** Returns what makes an empty collection of this type, if one can be made. */
	@SuppressWarnings("unchecked")
	public Optional<Supplier<Collection<Object>>> collectionFactory() {
		Stream<Supplier<Collection<Object>>> usual = Stream.of(ArrayList::new, LinkedHashSet::new, ArrayDeque::new,
				TreeSet::new);
		return usual.filter(factory -> this.raw.isInstance(factory.get()))
			.findFirst()
			.or(() -> Arrays.stream(this.raw.getConstructors())
				.filter(constructor -> is(Collection.class) && constructor.getParameterCount() == 0)
				.findFirst()
				.map(constructor -> () -> (Collection<Object>) Objects
					.requireNonNull(Reflection.call(this.raw.getName(), constructor::newInstance))));
	}

	Class<?> boxed() {
		return MethodType.methodType(this.raw).wrap().returnType();
	}

	Class<?> unboxed() {
		return MethodType.methodType(this.raw).unwrap().returnType();
	}

	@Override
	public String toString() {
		return this.raw.getSimpleName() + (this.arguments.isEmpty() ? ""
				: this.arguments.stream().map(JavaType::toString).collect(Collectors.joining(", ", "<", ">")));
	}

}
