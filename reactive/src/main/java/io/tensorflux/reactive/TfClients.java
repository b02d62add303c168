package io.tensorflux.reactive;

import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfModel;
import io.tensorflux.TracedFunction;

/** Makes {@link TfClient}s without Spring. They are safe to share between threads. */
public final class TfClients {

	private TfClients() {
	}

	/**
	 * Makes a client of a model.
	 * @throws ConfigurationException if a method does not fit its signature
	 */
	public static <C> C create(Class<C> type, TfModel model) {
		return proxy(type, call -> {
			if (call == null) {
				return model.function();
			}
			if (call.version() >= 0 && !call.label().isEmpty()) {
				throw new ConfigurationException(
						"A method of " + type.getSimpleName() + " asks for both a version and a label.", "Keep one.");
			}
			if (!call.label().isEmpty()) {
				return model.labelled(call.label()).function(call.signature());
			}
			return (call.version() >= 0) ? model.version(call.version()).function(call.signature())
					: model.function(call.signature());
		});
	}

	/**
	 * Makes a client of one function. Of {@link TfCall}, only the deadline may be set.
	 * @throws ConfigurationException if a method does not fit its signature
	 */
	public static <C> C create(Class<C> type, GraphFunction function) {
		if (function instanceof TracedFunction traced && !traced.isDeclared()) {
			throw new ConfigurationException(
					"The client " + type.getSimpleName() + " is for the " + function + ", which is not fully declared.",
					"Give each operand a type and a shape with @TfInput, and leave no plain parameter unbound.");
		}
		return proxy(type, call -> {
			if (call != null && (call.version() >= 0 || !call.label().isEmpty()
					|| !call.signature().equals(ModelVersion.DEFAULT_SIGNATURE))) {
				throw new ConfigurationException("The client " + type.getSimpleName()
						+ " picks a signature, version or label of the " + function + ".", "Only models have those.");
			}
			return function;
		});
	}

	private static <C> C proxy(Class<C> type, Function<@Nullable TfCall, GraphFunction> target) {
		if (!type.isInterface()) {
			throw new ConfigurationException("The client " + type.getName() + " is a class.", "Make it an interface.");
		}
		return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] { type },
				new ClientHandler(type, method -> {
					TfCall call = method.isAnnotationPresent(TfCall.class) ? method.getAnnotation(TfCall.class)
							: type.getAnnotation(TfCall.class);
					return new ClientMethod(method, target.apply(call),
							Duration.ofMillis((call != null) ? Math.max(0, call.deadlineMillis()) : 0));
				})));
	}

}
