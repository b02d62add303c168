package io.tensorflux.binding.internal;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Parameter;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.function.Failable;
import org.apache.commons.lang3.function.FailableFunction;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.introspect.BeanPropertyDefinition;

import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.binding.spi.BindingOptions;
import io.tensorflux.binding.spi.DeclaredType;

/** The properties of a record, JavaBean or Kotlin data class, and how to make one. */
final class BeanType {

	final List<RowField> properties = new ArrayList<>();

	private final DeclaredType type;

	private final BindingOptions options;

	private final List<Field> fields;

	/** The longest constructor whose parameters are all fields, if there is one. */
	private final @Nullable Constructor<?> constructor;

	private final List<String> parameterNames;

	private final Map<String, MethodHandle> setters = new HashMap<>();

	private BeanType(DeclaredType type, BindingOptions options) {
		this.type = type;
		this.options = options;
		this.fields = FieldUtils.getAllFieldsList(type.raw())
			.stream()
			.filter(field -> !Modifier.isStatic(field.getModifiers()) && !field.isSynthetic())
			.toList();
		this.constructor = Arrays.stream(type.raw().getDeclaredConstructors())
			.filter(candidate -> !candidate.isSynthetic() && takesFields(candidate))
			.max(Comparator.comparingInt(Constructor::getParameterCount))
			.orElse(null);
		this.parameterNames = (this.constructor != null) ? namesOf(this.constructor) : List.of();
		if (type.raw().isRecord()) {
			for (RecordComponent component : type.raw().getRecordComponents()) {
				add(component.getName(), component.getAccessor());
			}
		}
		else {
			BeanIntrospector.properties(type).forEach(this::add);
		}
	}

	/** Returns nothing for a type that is one value, or a collection. */
	static Optional<BeanType> of(DeclaredType type, BindingOptions options) {
		Class<?> raw = type.raw();
		if (!isApplicationClass(raw) || raw.isArray() || raw.isEnum() || type.isCollection() || type.is(Map.class)
				|| raw == Tensor.class || raw == Tensors.class) {
			return Optional.empty();
		}
		return Optional.of(new BeanType(type, options)).filter(bean -> raw.isRecord() || !bean.properties.isEmpty());
	}

	/** Returns the properties that a new object can be given. The others are computed. */
	List<RowField> settable() {
		return this.properties.stream()
			.filter(property -> this.parameterNames.contains(property.name())
					|| this.setters.containsKey(property.name()))
			.toList();
	}

	/**
	 * Returns what makes an object from the values of {@link #settable()}, if anything
	 * can. A null leaves a property at its default.
	 */
	Optional<Function<@Nullable Object[], Object>> factory() {
		List<String> names = settable().stream().map(RowField::name).toList();
		if (this.constructor == null || this.type.resolved().isAbstract()
				|| (names.isEmpty() && !this.type.raw().isRecord())) {
			return Optional.empty();
		}
		int[] positions = names.stream().mapToInt(this.parameterNames::indexOf).toArray();
		MethodHandle[] setter = names.stream().map(this.setters::get).toArray(MethodHandle[]::new);
		Object[] defaults = Arrays.stream(this.constructor.getParameterTypes())
			.map(parameter -> (parameter == Optional.class) ? Optional.empty()
					: Array.get(Array.newInstance(parameter, 1), 0))
			.toArray();
		MethodHandle make = handle(this.constructor, false).asSpreader(Object[].class, defaults.length);
		return Optional.of(unchecked("Making a " + this.type, values -> {
			Object[] arguments = defaults.clone();
			for (int i = 0; i < values.length; i++) {
				if (positions[i] >= 0 && values[i] != null) {
					arguments[positions[i]] = values[i];
				}
			}
			Object made = (Object) make.invokeExact(arguments);
			for (int i = 0; i < values.length; i++) {
				if (positions[i] < 0 && values[i] != null) {
					setter[i].invoke(made, values[i]);
				}
			}
			return made;
		}));
	}

	private void add(BeanPropertyDefinition property) {
		if (property.couldSerialize() && isApplicationClass(property.getAccessor().getDeclaringClass())) {
			add(property.getName(), property.getAccessor().getMember());
			Class<?> value = this.properties.get(this.properties.size() - 1).type().raw();
			// Jackson knows only one of several overloaded setters, which may not fit.
			List<String> names = List.of("set" + StringUtils.capitalize(property.getName()),
					"set" + property.getName().replaceFirst("^is", ""));
			Stream.<Member>concat(Arrays.stream(this.type.raw().getMethods())
				.filter(method -> names.contains(method.getName().replaceFirst("-.*", ""))
						&& method.getParameterCount() == 1 && method.getParameterTypes()[0].isAssignableFrom(value)),
					this.fields.stream()
						.filter(field -> field.getName().equals(property.getName())
								&& Modifier.isPublic(field.getModifiers()) && !Modifier.isFinal(field.getModifiers())))
				.findFirst()
				.ifPresent(member -> this.setters.put(property.getName(), handle(member, true)));
		}
	}

	private void add(String name, Member accessor) {
		List<AnnotatedElement> places = new ArrayList<>(List.of((AnnotatedElement) accessor));
		this.fields.stream().filter(field -> field.getName().equals(name)).forEach(places::add);
		if (this.constructor != null && this.parameterNames.contains(name)) {
			places.add(this.constructor.getParameters()[this.parameterNames.indexOf(name)]);
		}
		Type declared = (accessor instanceof Method method) ? method.getGenericReturnType()
				: ((Field) accessor).getGenericType();
		MethodHandle getter = handle(accessor, false);
		this.properties.add(new RowField(name, this.type.resolve(declared, accessor.getDeclaringClass()),
				this.options.marks().apply(places),
				unchecked("Reading " + this.type + "." + name, owner -> (Object) getter.invokeExact(owner))));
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
		long inOrder = this.type.raw().isRecord() ? this.fields.size()
				: Arrays.stream(this.type.raw().getDeclaredMethods())
					.filter(method -> method.getName().matches("component\\d+(-.*)?"))
					.count();
		return this.fields.stream()
			.filter(field -> field.getDeclaringClass() == this.type.raw() && inOrder == candidate.getParameterCount())
			.limit(inOrder)
			.map(Field::getName)
			.toList();
	}

	/** Returns a handle on objects, which lets the member's own exceptions through. */
	private static MethodHandle handle(Member member, boolean sets) {
		((AccessibleObject) member).setAccessible(true);
		MethodHandles.Lookup lookup = MethodHandles.lookup();
		MethodHandle handle = Failable.call(() -> {
			if (member instanceof Field field) {
				return sets ? lookup.unreflectSetter(field) : lookup.unreflectGetter(field);
			}
			return (member instanceof Method method) ? lookup.unreflect(method)
					: lookup.unreflectConstructor((Constructor<?>) member);
		});
		return handle.asFixedArity().asType(handle.type().generic());
	}

	/** Turns a checked exception from the application's code into one that names it. */
	private static <T> Function<T, Object> unchecked(String what, FailableFunction<T, Object, Throwable> call) {
		return argument -> {
			try {
				return call.apply(argument);
			}
			catch (RuntimeException | Error unchecked) {
				throw unchecked;
			}
			catch (Throwable checked) {
				throw new TfException(StatusCode.INVALID_ARGUMENT, what + " threw " + checked + ".", "", checked);
			}
		};
	}

	private static boolean isApplicationClass(Class<?> type) {
		return type.getClassLoader() != null && type.getClassLoader() != ClassLoader.getPlatformClassLoader();
	}

}
