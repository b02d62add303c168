package io.tensorflux.reactive;

import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;

import io.tensorflux.ConfigurationException;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfModel;
import io.tensorflux.TracedFunction;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.serving.spi.VersionedModel;
import io.tensorflux.spi.Lease;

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
			VersionSelector selector = call.selector();
			if (selector.version() >= 0 && !selector.label().isEmpty()) {
				throw new ConfigurationException(
						"A method of " + type.getSimpleName() + " asks for both a version and a label.", "Keep one.");
			}
			String signature = call.signature();
			ClientMethod bound = new ClientMethod(method, CallTarget.of(model, selector, signature), call.deadline());
			Consumer<ModelVersion> check = version -> bound.check(version.function(signature));
			if (model instanceof VersionedModel versioned) {
				versioned.require(List.of(type, method), selector, check);
			}
			else {
				check.accept(selector.lease(model).get());
			}
			return bound;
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
			if (!call.selector().equals(VersionSelector.DEFAULT)
					|| !call.signature().equals(ModelVersion.DEFAULT_SIGNATURE)) {
				throw new ConfigurationException("The client " + type.getSimpleName()
						+ " picks a signature, version or label of the " + function + ".", "Only models have those.");
			}
			CallTarget target = CallTarget.of(function);
			ClientMethod bound = new ClientMethod(method, target, call.deadline());
			try (Lease<GraphFunction> version = target.lease()) {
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
	 * @param selector the version or label
	 * @param deadline zero for the model's
	 */
	private record Call(String signature, VersionSelector selector, Duration deadline) {

		static final Call DEFAULT = new Call(ModelVersion.DEFAULT_SIGNATURE, VersionSelector.DEFAULT, Duration.ZERO);

		Call under(AnnotatedElement element) {
			TfCall set = element.getAnnotation(TfCall.class);
			return (set == null) ? this
					: new Call(set.signature().isEmpty() ? this.signature : set.signature(),
							(set.version() < 0 && set.label().isEmpty()) ? this.selector
									: new VersionSelector(set.version(), set.label()),
							(set.deadlineMillis() > 0) ? Duration.ofMillis(set.deadlineMillis()) : this.deadline);
		}

	}

}
