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
import io.tensorflux.internal.call.CheckedFunction;
import io.tensorflux.internal.call.Lease;
import io.tensorflux.reactive.internal.batch.BatchStream;
import io.tensorflux.reactive.internal.batch.Batcher;
import io.tensorflux.reactive.internal.batch.Codec;
import io.tensorflux.reactive.internal.batch.Unit;

/** One method of a client: how its parameters become rows, and rows its result. */
final class ClientMethod {

	private final Method method;

	private final GraphFunction function;

	private final Duration deadline;

	private final Wrapping in;

	private final Wrapping out;

	private final List<ClientField> fields;

	ClientMethod(Method method, GraphFunction function, Duration deadline) {
		this.method = method;
		this.function = function;
		this.deadline = deadline;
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
		binding(version);
	}

	@Nullable Object invoke(@Nullable Object[] arguments) {
		if (this.out.holder == Object.class) {
			Object result = Lease.of(this.function).use(version -> {
				Binding binding = binding(version);
				return decode(binding, binding.batcher.call(() -> encode(binding, arguments), this.deadline));
			});
			return (this.out.row == void.class) ? null : result;
		}
		Object source = (this.in.holder != Object.class || this.in.many)
				? Objects.requireNonNull(arguments[0], "The argument is null") : arguments;
		if (this.in.holder == Flux.class || this.out.holder == Flux.class) {
			Flux<Object> rows = (source instanceof Flux<?> flux) ? Flux.from(flux)
					: arguments(source, arguments).flatMapIterable(given -> nonNullRows(given[0]));
			Flux<Object> results = BatchStream.through(rows, this.function, this.deadline, version -> {
				Binding binding = binding(version);
				return new Codec<Object, Object>(binding::unit, (row, unit) -> binding.decode(unit));
			});
			return (this.out.holder == Flux.class) ? results : deliver(results.collectList());
		}
		return deliver(arguments(source, arguments).flatMap(this::later));
	}

	private Mono<Object> later(@Nullable Object[] arguments) {
		return Mono.using(() -> Lease.of(this.function), lease -> {
			Binding binding = binding(lease.get());
			return binding.batcher.later(() -> encode(binding, arguments), this.deadline)
				.publishOn(Schedulers.boundedElastic())
				.map(units -> decode(binding, units));
		});
	}

	private Binding binding(GraphFunction version) {
		return CheckedFunction.attachment(version, this.method, Binding.class, () -> {
			Mismatches mismatches = new Mismatches(this.method, version);
			Binding binding = new Binding(Batcher.of(version), new RowEncoder(this.fields, version, mismatches),
					new RowDecoder(this.out.row, version, mismatches));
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

	private List<Unit> encode(Binding binding, @Nullable Object[] arguments) {
		return this.in.many ? nonNullRows(arguments[0]).stream().map(binding::unit).toList()
				: List.of(new Unit(binding.encoder.encode(arguments), Unit.Kind.ROW));
	}

	private Object decode(Binding binding, List<Unit> units) {
		return this.out.many ? units.stream().map(binding::decode).toList() : binding.decode(units.get(0));
	}

	private static List<?> nonNullRows(@Nullable Object rows) {
		if (rows instanceof List<?> list && list.stream().allMatch(Objects::nonNull)) {
			return list;
		}
		throw new InvalidInputException("The list of rows is null, or holds a null.", "Give each row a value.");
	}

	/** The method's fields, paired with the signature of one version. */
	private record Binding(Batcher batcher, RowEncoder encoder, RowDecoder decoder) {

		Unit unit(Object row) {
			return new Unit(this.encoder.encode(new Object[] { row }), Unit.Kind.ROW);
		}

		Object decode(Unit unit) {
			return this.decoder.decode(unit.result());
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
