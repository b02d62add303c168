package io.tensorflux.reactive;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

/** Dispatches the calls of a client's proxy. */
record ClientHandler(Class<?> type, Map<Method, BoundMethod> bound) implements InvocationHandler {

	/** Returns the methods that have no body, in a stable order. */
	static List<Method> methods(Class<?> type) {
		return Arrays.stream(type.getMethods())
			.filter(method -> Modifier.isAbstract(method.getModifiers()) && kotlinBody(method).isEmpty())
			.sorted(Comparator.comparing(Method::toString))
			.toList();
	}

	/** Before version 2.2, Kotlin keeps an interface's bodies in a nested class. */
	private static Optional<Method> kotlinBody(Method method) {
		Class<?> owner = method.getDeclaringClass();
		List<Class<?>> parameters = Stream.concat(Stream.of(owner), Arrays.stream(method.getParameterTypes())).toList();
		return Arrays.stream(owner.getDeclaredClasses())
			.filter(nested -> nested.getSimpleName().equals("DefaultImpls"))
			.flatMap(nested -> Arrays.stream(nested.getMethods()))
			.filter(body -> body.getName().equals(method.getName())
					&& List.of(body.getParameterTypes()).equals(parameters))
			.findFirst();
	}

	@Override
	public @Nullable Object invoke(Object proxy, Method method, @Nullable Object @Nullable [] given) throws Throwable {
		@Nullable Object[] arguments = (given != null) ? given : new Object[0];
		BoundMethod call = this.bound.get(method);
		if (call != null) {
			return call.invoke(arguments);
		}
		if (method.isDefault()) {
			// InvocationHandler.invokeDefault refuses interfaces that are not public.
			Class<?> owner = method.getDeclaringClass();
			return MethodHandles.privateLookupIn(owner, MethodHandles.lookup())
				.unreflectSpecial(method, owner)
				.asFixedArity()
				.bindTo(proxy)
				.invokeWithArguments(arguments);
		}
		Method body = kotlinBody(method).orElse(null);
		if (body != null) {
			return MethodHandles.lookup().unreflect(body).asFixedArity().bindTo(proxy).invokeWithArguments(arguments);
		}
		return switch (method.getName()) {
			case "equals" -> proxy == arguments[0];
			case "hashCode" -> System.identityHashCode(proxy);
			default -> "@TfClient " + this.type.getName();
		};
	}

}
