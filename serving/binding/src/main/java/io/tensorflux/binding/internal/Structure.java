package io.tensorflux.binding.internal;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Parameter;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.support.Reflection;

/**
 * The properties of a record, a JavaBean or a Kotlin data class, and the way to make one
 * from their values.
 */
final class Structure {

	/** Kotlin adds a suffix to the getter of a value class. */
	private static final Pattern GETTER = Pattern.compile("(?:get|is)(\\p{Lu}[^-$]*)(-.*)?");

	final List<Property> properties = new ArrayList<>();

	private final Class<?> raw;

	private final List<Field> fields = new ArrayList<>();

	/** The constructor that takes the fields, if there is one. */
	private final @Nullable Constructor<?> constructor;

	private final List<String> parameterNames;

	private Structure(JavaType type, BindingOptions options) {
		this.raw = type.raw();
		for (Class<?> owner = this.raw; owner != null && isApplicationClass(owner); owner = owner.getSuperclass()) {
			this.fields.addAll(0,
					Arrays.stream(owner.getDeclaredFields())
						.filter(field -> !Modifier.isStatic(field.getModifiers()) && !field.isSynthetic())
						.toList());
		}
		this.constructor = Arrays.stream(this.raw.getDeclaredConstructors())
			.filter(candidate -> !candidate.isSynthetic() && takesFields(candidate))
			.max(Comparator.comparingInt(Constructor::getParameterCount))
			.orElse(null);
		this.parameterNames = (this.constructor != null) ? namesOf(this.constructor) : List.of();
		accessors().forEach((name, accessor) -> {
			accessor.setAccessible(true);
			Type declared = (accessor instanceof Method getter) ? getter.getGenericReturnType()
					: ((Field) accessor).getGenericType();
			this.properties
				.add(new Property(name, type.resolve(declared), options.marks().apply(annotated(name, accessor)),
						owner -> Reflection.call(name, () -> (accessor instanceof Method getter) ? getter.invoke(owner)
								: ((Field) accessor).get(owner))));
		});
	}

	/** Returns nothing for a type that is one value, or a collection. */
	static Optional<Structure> of(JavaType type, BindingOptions options) {
		Class<?> raw = type.raw();
		if (!isApplicationClass(raw) || raw.isArray() || raw.isEnum() || type.isCollection() || type.is(Map.class)
				|| raw == Tensor.class || raw == Tensors.class) {
			return Optional.empty();
		}
		return Optional.of(new Structure(type, options))
			.filter(structure -> raw.isRecord() || !structure.properties.isEmpty());
	}

	/** Returns the properties that a new object can be given. The others are computed. */
	List<Property> settable() {
		return this.properties.stream()
			.filter(property -> this.parameterNames.contains(property.name()) || setter(property).isPresent())
			.toList();
	}

	/**
	 * Returns what makes an object from the values of {@link #settable()}, if anything
	 * can. A null leaves a property as it is by default.
	 */
	Optional<Function<@Nullable Object[], Object>> factory() {
		Constructor<?> make = this.constructor;
		List<Property> settable = settable();
		if (make == null || Modifier.isAbstract(this.raw.getModifiers())
				|| (settable.isEmpty() && !this.raw.isRecord())) {
			return Optional.empty();
		}
		make.setAccessible(true);
		int[] positions = settable.stream()
			.mapToInt(property -> this.parameterNames.indexOf(property.name()))
			.toArray();
		List<Optional<AccessibleObject>> setters = settable.stream().map(this::setter).toList();
		Object[] defaults = Arrays.stream(make.getParameterTypes())
			.map(type -> (type == Optional.class) ? Optional.empty() : Array.get(Array.newInstance(type, 1), 0))
			.toArray();
		return Optional.of(values -> Objects.requireNonNull(Reflection.call(this.raw.getName(), () -> {
			Object[] arguments = defaults.clone();
			for (int i = 0; i < values.length; i++) {
				if (positions[i] >= 0 && values[i] != null) {
					arguments[positions[i]] = values[i];
				}
			}
			Object made = make.newInstance(arguments);
			for (int i = 0; i < values.length; i++) {
				if (positions[i] < 0 && values[i] != null) {
					set(setters.get(i).orElseThrow(), made, values[i]);
				}
			}
			return made;
		})));
	}

	private static void set(AccessibleObject setter, Object owner, Object value) throws ReflectiveOperationException {
		if (setter instanceof Method method) {
			method.invoke(owner, value);
		}
		else {
			((Field) setter).set(owner, value);
		}
	}

	/**
	 * Returns the accessors in the order of the fields, and then those of computed
	 * properties.
	 */
	private Map<String, AccessibleObject> accessors() {
		Map<String, AccessibleObject> found = new LinkedHashMap<>();
		if (this.raw.isRecord()) {
			Arrays.stream(this.raw.getRecordComponents())
				.forEach(component -> found.put(component.getName(), component.getAccessor()));
			return found;
		}
		Map<String, Method> getters = new TreeMap<>();
		for (Method method : this.raw.getMethods()) {
			Matcher name = GETTER.matcher(method.getName());
			if (name.matches() && method.getParameterCount() == 0 && method.getReturnType() != void.class
					&& !method.isBridge() && !Modifier.isStatic(method.getModifiers())
					&& isApplicationClass(method.getDeclaringClass())) {
				getters.put(name.group(1), method);
			}
		}
		for (Field field : this.fields) {
			Method getter = getters.remove(capitalized(field.getName()));
			getter = (getter != null) ? getter : getters.remove(field.getName().replaceFirst("^is", ""));
			if (getter != null || Modifier.isPublic(field.getModifiers())) {
				found.put(field.getName(), (getter != null) ? getter : field);
			}
		}
		getters.forEach(
				(name, getter) -> found.put(name.substring(0, 1).toLowerCase(Locale.ROOT) + name.substring(1), getter));
		return found;
	}

	private List<AnnotatedElement> annotated(String name, AccessibleObject accessor) {
		List<AnnotatedElement> places = new ArrayList<>(List.of(accessor));
		Stream.ofNullable(this.raw.getRecordComponents())
			.flatMap(Arrays::stream)
			.filter(component -> component.getName().equals(name))
			.forEach(places::add);
		this.fields.stream().filter(field -> field.getName().equals(name)).forEach(places::add);
		if (this.constructor != null && this.parameterNames.contains(name)) {
			places.add(this.constructor.getParameters()[this.parameterNames.indexOf(name)]);
		}
		return places;
	}

	private Optional<AccessibleObject> setter(Property property) {
		Set<String> names = Set
			.copyOf(List.of("set" + capitalized(property.name()), "set" + property.name().replaceFirst("^is", "")));
		return Stream
			.<AccessibleObject>concat(
					Arrays.stream(this.raw.getMethods())
						.filter(method -> names.contains(method.getName()) && method.getParameterCount() == 1
								&& method.getParameterTypes()[0].isAssignableFrom(property.type().raw())),
					this.fields.stream()
						.filter(field -> field.getName().equals(property.name())
								&& Modifier.isPublic(field.getModifiers()) && !Modifier.isFinal(field.getModifiers())))
			.filter(AccessibleObject::trySetAccessible)
			.findFirst();
	}

	private boolean takesFields(Constructor<?> candidate) {
		List<String> names = namesOf(candidate);
		return names.size() == candidate.getParameterCount() && IntStream.range(0, names.size())
			.allMatch(i -> this.fields.stream()
				.anyMatch(field -> field.getName().equals(names.get(i))
						&& field.getType() == candidate.getParameterTypes()[i]));
	}

	/**
	 * Without names in the class file, only a record and a data class are known to take
	 * their fields in order. For any other class, a guess could swap two values of one
	 * type.
	 */
	private List<String> namesOf(Constructor<?> candidate) {
		if (Arrays.stream(candidate.getParameters()).allMatch(Parameter::isNamePresent)) {
			return Arrays.stream(candidate.getParameters()).map(Parameter::getName).toList();
		}
		long inOrder = this.raw.isRecord() ? this.fields.size()
				: Arrays.stream(this.raw.getDeclaredMethods())
					.filter(method -> method.getName().matches("component\\d+(-.*)?"))
					.count();
		return this.fields.stream()
			.filter(field -> field.getDeclaringClass() == this.raw && inOrder == candidate.getParameterCount())
			.limit(inOrder)
			.map(Field::getName)
			.toList();
	}

	private static String capitalized(String name) {
		return name.substring(0, 1).toUpperCase(Locale.ROOT) + name.substring(1);
	}

	private static boolean isApplicationClass(Class<?> type) {
		return type.getClassLoader() != null && type.getClassLoader() != ClassLoader.getPlatformClassLoader();
	}

}
