package io.tensorflux.reactive;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

import org.jspecify.annotations.Nullable;

/** Dispatches the calls of a client's proxy. */
final class ClientHandler implements InvocationHandler {

	private final Class<?> type;

	private final Map<Method, ClientMethod> methods;

	ClientHandler(Class<?> type, Function<Method, ClientMethod> bind) {
		this.type = type;
		this.methods = Arrays.stream(type.getMethods())
			.filter(method -> Modifier.isAbstract(method.getModifiers()))
			.collect(Collectors.toMap(method -> method, bind));
	}

	@Override
	public @Nullable Object invoke(Object proxy, Method method, @Nullable Object @Nullable [] given) throws Throwable {
		@Nullable Object[] arguments = (given != null) ? given : new Object[0];
		ClientMethod bound = this.methods.get(method);
		if (bound != null) {
			return bound.invoke(arguments);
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
		return switch (method.getName()) {
			case "equals" -> proxy == arguments[0];
			case "hashCode" -> System.identityHashCode(proxy);
			default -> "@TfClient " + this.type.getName();
		};
	}

}
