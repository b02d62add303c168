package io.tensorflux.reactive;

import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

import io.tensorflux.ConfigurationException;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfModel;
import io.tensorflux.TracedFunction;
import io.tensorflux.internal.call.Lease;
import io.tensorflux.internal.repository.Route;
import io.tensorflux.internal.repository.ServedModel;

/**
 * Makes {@link TfClient}s in code, as for a model that appears after start-up, or for a
 * function without Spring. They are safe to share between threads.
 */
public final class TfClients {

	private TfClients() {
	}

	/**
	 * Makes a client of a model. It follows swaps, and from now on no version that it
	 * does not fit is admitted where it would reach it.
	 * @throws ConfigurationException if a method does not fit its signature
	 */
	public static <C> C create(Class<C> type, TfModel model) {
		return proxy(type, (method, call) -> {
			Route route = call.route();
			if (route.version() >= 0 && !route.label().isEmpty()) {
				throw new ConfigurationException(
						"A method of " + type.getSimpleName() + " asks for both a version and a label.", "Keep one.");
			}
			String signature = call.signature();
			Function<GraphFunction, ClientMethod> bind = function -> new ClientMethod(method, function,
					call.deadline());
			ServedModel.require(model, List.of(type, method), route, version -> {
				GraphFunction function = version.function(signature);
				bind.apply(function).check(function);
			});
			return bind.apply(route.function(model, signature));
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
		return proxy(type, (method, call) -> {
			if (!call.route().equals(Route.DEFAULT) || !call.signature().equals(ModelVersion.DEFAULT_SIGNATURE)) {
				throw new ConfigurationException("The client " + type.getSimpleName()
						+ " picks a signature, version or label of the " + function + ".", "Only models have those.");
			}
			ClientMethod bound = new ClientMethod(method, function, call.deadline());
			try (Lease<GraphFunction> version = Lease.of(function)) {
				bound.check(version.get());
			}
			return bound;
		});
	}

	private static <C> C proxy(Class<C> type, BiFunction<Method, Call, ClientMethod> bind) {
		if (!type.isInterface()) {
			throw new ConfigurationException("The client " + type.getName() + " is a class.", "Make it an interface.");
		}
		return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] { type },
				new ClientHandler(type, method -> bind.apply(method, Call.DEFAULT.under(type).under(method)))));
	}

	/**
	 * What the annotations ask for.
	 *
	 * @param signature the signature's name
	 * @param route the version or label
	 * @param deadline zero for the model's
	 */
	private record Call(String signature, Route route, Duration deadline) {

		static final Call DEFAULT = new Call(ModelVersion.DEFAULT_SIGNATURE, Route.DEFAULT, Duration.ZERO);

		Call under(AnnotatedElement element) {
			TfCall set = element.getAnnotation(TfCall.class);
			return (set == null) ? this
					: new Call(set.signature().isEmpty() ? this.signature : set.signature(),
							(set.version() < 0 && set.label().isEmpty()) ? this.route
									: new Route(set.version(), set.label()),
							(set.deadlineMillis() > 0) ? Duration.ofMillis(set.deadlineMillis()) : this.deadline);
		}

	}

}
