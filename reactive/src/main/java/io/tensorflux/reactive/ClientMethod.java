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

import io.tensorflux.ConfigurationException;
import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.reactive.internal.batch.BatchStream;
import io.tensorflux.reactive.internal.batch.Batcher;
import io.tensorflux.reactive.internal.batch.Unit;

/** One method of a client: how its parameters become rows, and rows its result. */
final class ClientMethod {

	private final GraphFunction function;

	private final Batcher batcher;

	private final Duration deadline;

	private final Wrapping in;

	private final Wrapping out;

	private final RowEncoder encoder;

	private final RowDecoder decoder;

	ClientMethod(Method method, GraphFunction function, Duration deadline) {
		this.function = function;
		this.batcher = Batcher.of(function);
		this.deadline = deadline;
		Mismatches mismatches = new Mismatches(method, function);
		Parameter[] parameters = method.getParameters();
		this.in = (parameters.length == 1) ? Wrapping.of(parameters[0].getParameterizedType())
				: new Wrapping(Object.class, false, Object.class);
		this.out = Wrapping.of(method.getGenericReturnType());
		if (this.in.many != this.out.many || (this.in.holder != Object.class && this.out.holder == Object.class)) {
			throw new ConfigurationException(
					"The method " + Mismatches.name(method) + " does not return what it takes.",
					"Return one row for one, a List or Flux for many, and a Mono, Flux or CompletableFuture if it takes one of those.");
		}
		List<ClientField> fields = Arrays.stream(parameters)
			.map(parameter -> ClientField.of(parameter, parameter.getName(),
					(parameters.length == 1) ? this.in.row : parameter.getType()))
			.toList();
		this.encoder = new RowEncoder(fields, function, mismatches);
		this.decoder = new RowDecoder(this.out.row, function, mismatches);
		mismatches.throwIfAny();
	}

	@Nullable Object invoke(@Nullable Object[] arguments) {
		if (this.out.holder == Object.class) {
			Object result = decode(this.batcher.call(encode(arguments), this.deadline));
			return (this.out.row == void.class) ? null : result;
		}
		Object source = (this.in.holder != Object.class || this.in.many)
				? Objects.requireNonNull(arguments[0], "The argument is null") : arguments;
		if (this.in.holder == Flux.class || this.out.holder == Flux.class) {
			Flux<?> rows = (source instanceof Flux<?> flux) ? flux
					: arguments(source, arguments).flatMapIterable(given -> nonNullRows(given[0]));
			Flux<Object> results = BatchStream.through(rows, this.function, this.deadline, this::unit,
					(row, unit) -> this.decoder.decode(unit.result()));
			return (this.out.holder == Flux.class) ? results : deliver(results.collectList());
		}
		return deliver(arguments(source, arguments).flatMap(given -> this.batcher.later(encode(given), this.deadline))
			.map(this::decode));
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

	private List<Unit> encode(@Nullable Object[] arguments) {
		return this.in.many ? nonNullRows(arguments[0]).stream().map(this::unit).toList()
				: List.of(new Unit(this.encoder.encode(arguments), Unit.Kind.ROW));
	}

	private Unit unit(Object row) {
		return new Unit(this.encoder.encode(new Object[] { row }), Unit.Kind.ROW);
	}

	private Object decode(List<Unit> units) {
		return this.out.many ? units.stream().map(unit -> this.decoder.decode(unit.result())).toList()
				: this.decoder.decode(units.get(0).result());
	}

	private static List<?> nonNullRows(@Nullable Object rows) {
		if (rows instanceof List<?> list && list.stream().allMatch(Objects::nonNull)) {
			return list;
		}
		throw new InvalidInputException("The list of rows is null, or holds a null.", "Give each row a value.");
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
