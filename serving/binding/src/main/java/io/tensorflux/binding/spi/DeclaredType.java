package io.tensorflux.binding.spi;

import java.lang.invoke.MethodType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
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

import org.apache.commons.lang3.function.Failable;
import org.apache.commons.lang3.reflect.TypeUtils;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.type.TypeBindings;
import tools.jackson.databind.type.TypeFactory;

/**
 * The type of a parameter, result or property, with its type variables resolved. No
 * {@link TypeFactory} is shared, since its cache would outlive a redeployment.
 */
public record DeclaredType(JavaType resolved) {

	public static DeclaredType of(Class<?> raw) {
		return new DeclaredType(new TypeFactory().constructType(raw));
	}

	public DeclaredType inLists(int depth) {
		return (depth == 0) ? this
				: new DeclaredType(new TypeFactory().constructCollectionType(List.class, this.resolved))
					.inLists(depth - 1);
	}

	/** Returns what a type that this class or a supertype declares means in this type. */
	public DeclaredType resolve(Type declared, Class<?> declaringClass) {
		return new DeclaredType(
				new TypeFactory().resolveMemberType(withLowerBounds(declared), bindings(declaringClass)));
	}

	public Class<?> raw() {
		return this.resolved.getRawClass();
	}

	public Class<?> boxed() {
		return MethodType.methodType(raw()).wrap().returnType();
	}

	public Class<?> unboxed() {
		return MethodType.methodType(raw()).unwrap().returnType();
	}

	public boolean is(Class<?> supertype) {
		return supertype.isAssignableFrom(raw());
	}

	/** Returns its type arguments, or those of an array's elements. */
	public List<DeclaredType> arguments() {
		return raw().isArray() ? element().arguments()
				: this.resolved.getBindings().getTypeParameters().stream().map(DeclaredType::new).toList();
	}

	/** Returns a type argument of a supertype, or {@code Object} if it has none. */
	public DeclaredType argument(Class<?> supertype, int index) {
		return new DeclaredType(
				Objects.requireNonNullElse(bindings(supertype).getBoundType(index), TypeFactory.unknownType()));
	}

	/** Tells whether it is a collection. A record or a path that is iterable is not. */
	public boolean isCollection() {
		return is(Collection.class) || (is(Iterable.class) && !raw().isRecord() && !is(Path.class));
	}

	/** Returns the type of the elements of an array or a collection. */
	public DeclaredType element() {
		return raw().isArray() ? new DeclaredType(this.resolved.getContentType()) : argument(Iterable.class, 0);
	}

	/** Returns what makes an empty collection of this type, if one can be made. */
	@SuppressWarnings("unchecked")
	public Optional<Supplier<Collection<Object>>> collectionFactory() {
		return Stream
			.<Supplier<Collection<Object>>>of(ArrayList::new, LinkedHashSet::new, ArrayDeque::new, TreeSet::new)
			.filter(factory -> raw().isInstance(factory.get()))
			.findFirst()
			.or(() -> Arrays.stream(raw().getConstructors())
				.filter(constructor -> is(Collection.class) && constructor.getParameterCount() == 0)
				.findFirst()
				.map(constructor -> Failable.asSupplier(() -> (Collection<Object>) constructor.newInstance())));
	}

	@Override
	public String toString() {
		return raw().getSimpleName() + (arguments().isEmpty() ? ""
				: arguments().stream().map(DeclaredType::toString).collect(Collectors.joining(", ", "<", ">")));
	}

	private TypeBindings bindings(Class<?> supertype) {
		JavaType found = this.resolved.findSuperType(supertype);
		return (found != null) ? found.getBindings() : TypeBindings.emptyBindings();
	}

	/**
	 * Reads {@code ? super T} as {@code T}, where Jackson would read {@code Object}.
	 * Kotlin declares the result of a suspending function that way.
	 */
	private static Type withLowerBounds(Type type) {
		if (type instanceof ParameterizedType generic) {
			return TypeUtils.parameterize((Class<?>) generic.getRawType(),
					Arrays.stream(generic.getActualTypeArguments())
						.map(DeclaredType::withLowerBounds)
						.toArray(Type[]::new));
		}
		return (type instanceof WildcardType wildcard && wildcard.getLowerBounds().length > 0)
				? wildcard.getLowerBounds()[0] : type;
	}

}
