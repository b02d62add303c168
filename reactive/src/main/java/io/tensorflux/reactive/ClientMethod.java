package io.tensorflux.reactive;

import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

import io.tensorflux.ConfigurationException;
import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.reactive.spi.ReactiveCalls;
import io.tensorflux.reactive.spi.StreamCodec;
import io.tensorflux.serving.spi.CallDecoder;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;

/** One method of a client: how its parameters become rows, and rows its result. */
final class ClientMethod {

	private final Method method;

	private final CallTarget target;

	private final Invoker invoker;

	private final CallOptions singleCall;

	private final CallOptions streamedCall;

	private final Wrapping in;

	private final Wrapping out;

	private final List<ClientField> fields;

	/** A deadline of zero leaves the model's own. */
	ClientMethod(Method method, CallTarget target, Duration deadline) {
		this.method = method;
		this.target = target;
		this.invoker = target.invoker();
		this.singleCall = deadline.isZero() ? CallOptions.single() : CallOptions.single().withDeadline(deadline);
		this.streamedCall = deadline.isZero() ? CallOptions.streamed() : CallOptions.streamed().withDeadline(deadline);
		Parameter[] parameters = method.getParameters();
		this.in = (parameters.length == 1) ? Wrapping.of(parameters[0].getParameterizedType())
				: new Wrapping(Object.class, false, Object.class);
		this.out = Wrapping.of(method.getGenericReturnType());
		if (this.in.many != this.out.many || (this.in.holder != Object.class && this.out.holder == Object.class)) {
			throw new ConfigurationException(
					"The method " + Mismatches.name(method) + " does not return what it takes.",
					"Return one row for one, a List or Flux for many, and a Mono, Flux or CompletableFuture if it takes one of those.");
		}
		this.fields = Arrays.stream(parameters)
			.map(parameter -> ClientField.of(parameter, parameter.getName(),
					(parameters.length == 1) ? this.in.row : parameter.getType()))
			.toList();
	}

	/** Throws unless the method fits the function of one version. */
	void check(GraphFunction version) {
		binding(this.invoker.served(version));
	}

	@Nullable Object invoke(@Nullable Object[] arguments) {
		if (this.out.holder == Object.class) {
			if (Schedulers.isInNonBlockingThread()) {
				throw new IllegalStateException(
						"A blocking call of " + this.target + " was made on the non-blocking thread "
								+ Thread.currentThread().getName() + ". Return a Mono or a Flux instead.");
			}
			Object result = toResult(this.invoker.prepare(this.target, this.singleCall, toInputs(arguments)).await());
			return (this.out.row == void.class) ? null : result;
		}
		Object source = (this.in.holder != Object.class || this.in.many)
				? Objects.requireNonNull(arguments[0], "The argument is null") : arguments;
		if (this.in.holder == Flux.class || this.out.holder == Flux.class) {
			Flux<Object> rows = (source instanceof Flux<?> flux) ? Flux.from(flux)
					: arguments(source, arguments).flatMapIterable(given -> nonNullRows(given[0]));
			Flux<Object> results = ReactiveCalls.stream(rows, this.target, this.streamedCall, function -> {
				Binding binding = binding(function);
				return new StreamCodec<Object, Object>(binding::input, (row, output) -> binding.result(output));
			});
			return (this.out.holder == Flux.class) ? results : deliver(results.collectList());
		}
		return deliver(arguments(source, arguments).flatMap(this::later));
	}

	private Mono<Object> later(@Nullable Object[] arguments) {
		return ReactiveCalls.call(this.invoker, this.target, this.singleCall, toInputs(arguments)).map(this::toResult);
	}

	private Binding binding(ServedFunction served) {
		return served.attachment(this.method, Binding.class, () -> {
			GraphFunction function = served.function();
			Mismatches mismatches = new Mismatches(this.method, function);
			Binding binding = new Binding(new RowEncoder(this.fields, served, mismatches),
					new RowDecoder(this.out.row, served, mismatches));
			mismatches.throwIfAny();
			return binding;
		});
	}

	private Object deliver(Mono<?> result) {
		Mono<?> wanted = (this.out.row == Void.class) ? result.then() : result;
		return (this.out.holder == Mono.class) ? wanted : wanted.toFuture();
	}

	private Mono<@Nullable Object[]> arguments(Object source, @Nullable Object[] plain) {
		if (this.in.holder == Object.class) {
			return Mono.just(plain);
		}
		return ((source instanceof CompletableFuture<?> future) ? Mono.fromFuture(future, true) : (Mono<?>) source)
			.map(value -> new Object[] { value });
	}

	private CallDecoder toInputs(@Nullable Object[] arguments) {
		return version -> {
			Binding binding = binding(version.function());
			return this.in.many ? nonNullRows(arguments[0]).stream().map(binding::input).toList()
					: List.of(CallInput.row(binding.encoder.encode(arguments)));
		};
	}

	private Object toResult(CallResult call) {
		Binding binding = binding(call.function());
		return this.out.many ? call.outputs().stream().map(binding::result).toList() : binding.result(call.only());
	}

	private static List<?> nonNullRows(@Nullable Object rows) {
		if (rows instanceof List<?> list && list.stream().allMatch(Objects::nonNull)) {
			return list;
		}
		throw new InvalidInputException("The list of rows is null, or holds a null.", "Give each row a value.");
	}

	/** The method's fields, paired with the signature of one version. */
	private record Binding(RowEncoder encoder, RowDecoder decoder) {

		CallInput input(Object row) {
			return CallInput.row(this.encoder.encode(new Object[] { row }));
		}

		Object result(CallOutput output) {
			return this.decoder.decode(output.get());
		}

	}

	/**
	 * What is around the rows in a parameter or result.
	 *
	 * @param holder Mono, Flux, CompletableFuture, or Object for none
	 * @param many whether it holds many rows
	 * @param row the type of a row
	 */
	private record Wrapping(Class<?> holder, boolean many, Class<?> row) {

		static Wrapping of(Type type) {
			Class<?> outer = raw(type);
			boolean async = outer == Mono.class || outer == Flux.class || outer == CompletableFuture.class;
			Type inner = async ? argument(type) : type;
			boolean list = raw(inner) == List.class && outer != Flux.class;
			return new Wrapping(async ? outer : Object.class, list || outer == Flux.class,
					raw(list ? argument(inner) : inner));
		}

		private static Type argument(Type type) {
			return (type instanceof ParameterizedType generic) ? generic.getActualTypeArguments()[0] : Object.class;
		}

		private static Class<?> raw(Type type) {
			Type plain = (type instanceof ParameterizedType generic) ? generic.getRawType() : type;
			return (plain instanceof Class<?> known) ? known : Object.class;
		}
	}

}
