package io.tensorflux.reactive;

import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;

import io.tensorflux.ConfigurationException;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfModel;
import io.tensorflux.TracedFunction;
import io.tensorflux.UnknownNameException;
import io.tensorflux.binding.spi.BindingOptions;
import io.tensorflux.binding.spi.RowBinding;
import io.tensorflux.serving.TfConverter;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.serving.spi.VersionedModel;
import io.tensorflux.spi.DeclaredSignature;
import io.tensorflux.spi.Lease;

/**
 * Makes {@link TfClient}s in code, as for a model that appears after start-up, or for a
 * function without Spring. They are safe to share between threads.
 */
public final class TfClients {

	private static final Factory PLAIN = new Factory(List.of());

	private TfClients() {
	}

	/**
	 * Makes a client of a model. It follows swaps, and from now on no version that it
	 * does not fit is admitted where it would reach it.
	 * @throws ConfigurationException if a method does not fit its signature
	 */
	public static <C> C create(Class<C> type, TfModel model) {
		return PLAIN.create(type, model);
	}

	/**
	 * Makes a client of one function. Of {@link TfCall}, only the deadline may be set.
	 * @throws ConfigurationException if a method does not fit its signature
	 */
	public static <C> C create(Class<C> type, GraphFunction function) {
		return PLAIN.create(type, function);
	}

	/**
	 * Returns a factory of clients that also know these types. The first converter that
	 * fits is used.
	 */
	public static Factory with(List<? extends TfConverter<?, ?>> converters) {
		return new Factory(List.copyOf(converters));
	}

	/** Makes clients that share some converters. */
	public static final class Factory {

		private final List<TfConverter<?, ?>> converters;

		private Factory(List<TfConverter<?, ?>> converters) {
			this.converters = converters;
		}

		/** See {@link TfClients#create(Class, TfModel)}. */
		public <C> C create(Class<C> type, TfModel model) {
			return proxy(type, method -> {
				CallSettings call = CallSettings.of(type, method);
				VersionSelector selector = call.selector();
				if (selector.version() >= 0 && !selector.label().isEmpty()) {
					throw new ConfigurationException(
							"A method of " + type.getSimpleName() + " asks for both a version and a label.",
							"Keep one.");
				}
				BoundMethod bound = bind(type, method, new CallTarget(model, selector, call.signature()));
				Consumer<ModelVersion> check = version -> bound.check(version.function(call.signature()));
				if (model instanceof VersionedModel versioned) {
					versioned.require(List.of(type, method), selector, check);
				}
				else {
					check.accept(selector.lease(model).get());
				}
				return bound;
			});
		}

		/** See {@link TfClients#create(Class, GraphFunction)}. */
		public <C> C create(Class<C> type, GraphFunction function) {
			return proxy(type, method -> bindFunction(type, method, function, ModelVersion.DEFAULT_SIGNATURE));
		}

		/**
		 * Makes a client of several functions. A method calls the one that
		 * {@link TfCall#signature()} names, or else the only one, or the one that is
		 * named as it is.
		 * @throws ConfigurationException if a method does not fit its function
		 */
		public <C> C create(Class<C> type, List<? extends GraphFunction> functions) {
			return proxy(type, method -> {
				String signature = CallSettings.of(type, method).signature();
				boolean named = !signature.equals(ModelVersion.DEFAULT_SIGNATURE);
				String name = named ? signature : method.getName();
				GraphFunction function = functions.stream()
					.filter(candidate -> candidate.name().equals(name) || (!named && functions.size() == 1))
					.findFirst()
					.orElseThrow(() -> new UnknownNameException(
							"The client " + type.getSimpleName() + " has no function '" + name + "' to call.",
							functions.stream().map(GraphFunction::name).toList()));
				return bindFunction(type, method, function, signature);
			});
		}

		/**
		 * Returns the signatures that a client's own types imply, by name, as a fake
		 * model needs them.
		 */
		public Map<String, DeclaredSignature> signaturesOf(Class<?> type) {
			return ClientHandler.methods(type)
				.stream()
				.collect(Collectors.groupingBy(method -> CallSettings.of(type, method).signature(),
						Collectors.collectingAndThen(
								Collectors.mapping(
										method -> ExplainingMethod.rowTypes(type, method)
											.orElseGet(() -> MethodForm.of(type, method).get(0).row()),
										Collectors.toList()),
								methods -> RowBinding.impliedSignature(methods, options(type)))));
		}

		private BoundMethod bindFunction(Class<?> type, Method method, GraphFunction function,
				String allowedSignature) {
			if (function instanceof TracedFunction traced && !traced.isDeclared()) {
				throw new ConfigurationException(
						"The client " + type.getSimpleName() + " is for the " + function
								+ ", which is not fully declared.",
						"Give each operand a type and a shape with @TfInput, and leave no plain parameter unbound.");
			}
			CallSettings call = CallSettings.of(type, method);
			if (!call.selector().equals(VersionSelector.DEFAULT) || !call.signature().equals(allowedSignature)) {
				throw new ConfigurationException("The client " + type.getSimpleName()
						+ " picks a signature, version or label of the " + function + ".", "Only models have those.");
			}
			CallTarget target = CallTarget.of(function);
			BoundMethod bound = bind(type, method, target);
			try (Lease<GraphFunction> version = target.lease()) {
				bound.check(version.get());
			}
			return bound;
		}

		/** Takes the first form that fits what is served now, or else the likelier. */
		private BoundMethod bind(Class<?> type, Method method, CallTarget target) {
			if (ExplainingMethod.rowTypes(type, method).isPresent()) {
				return new ExplainingMethod(type, method, options(type), target,
						CallSettings.of(type, method).deadline());
			}
			List<ClientMethod> forms = MethodForm.of(type, method)
				.stream()
				.map(form -> new ClientMethod(List.of(type, method, form.many(), this.converters), form, options(type),
						target, CallSettings.of(type, method).deadline()))
				.toList();
			return forms.stream()
				.filter(candidate -> forms.size() == 1 || candidate.fits())
				.findFirst()
				.orElse(forms.get(0));
		}

		private BindingOptions options(Class<?> type) {
			return new BindingOptions(this.converters, type.isAnnotationPresent(TfIgnoreUnknownFields.class),
					type.isAnnotationPresent(TfMissingAsNaN.class), MethodForm::marks);
		}

		private static <C> C proxy(Class<C> type, Function<Method, BoundMethod> bind) {
			if (!type.isInterface()) {
				throw new ConfigurationException("The client " + type.getName() + " is a class.",
						"Make it an interface.");
			}
			Map<Method, BoundMethod> methods = ClientHandler.methods(type)
				.stream()
				.collect(Collectors.toMap(method -> method, bind));
			return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] { type },
					new ClientHandler(type, methods)));
		}

	}

	/** What {@link TfCall} asks for. A deadline of zero leaves the model's own. */
	private record CallSettings(String signature, VersionSelector selector, Duration deadline) {

		static final CallSettings DEFAULT = new CallSettings(ModelVersion.DEFAULT_SIGNATURE, VersionSelector.DEFAULT,
				Duration.ZERO);

		static CallSettings of(Class<?> type, Method method) {
			return DEFAULT.under(type).under(method);
		}

		CallSettings under(AnnotatedElement element) {
			TfCall set = element.getAnnotation(TfCall.class);
			return (set == null) ? this
					: new CallSettings(set.signature().isEmpty() ? this.signature : set.signature(),
							(set.version() < 0 && set.label().isEmpty()) ? this.selector
									: new VersionSelector(set.version(), set.label()),
							(set.deadlineMillis() > 0) ? Duration.ofMillis(set.deadlineMillis()) : this.deadline);
		}

	}

}
