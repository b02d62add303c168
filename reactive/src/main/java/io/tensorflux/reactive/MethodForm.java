package io.tensorflux.reactive;

import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;
import io.tensorflux.Tensors;
import io.tensorflux.binding.spi.DeclaredType;
import io.tensorflux.binding.spi.FieldMarks;
import io.tensorflux.binding.spi.RowTypes;
import io.tensorflux.binding.spi.RowTypes.Declaration;

/**
 * One way to interpret a client's method: what its rows are, and how they are wrapped.
 *
 * @param name its name in messages
 * @param in the wrapper of its only parameter
 * @param out the wrapper of its result
 * @param many whether it takes and gives many rows
 * @param row the parameters and the answer for one row
 * @param returned the unwrapped result: an answer, or a collection of answers or outcomes
 * @param outcome the kind of outcome that each answer is put into, if any
 */
record MethodForm(String name, AsyncType in, AsyncType out, boolean many, RowTypes row, DeclaredType returned,
		@Nullable Class<?> outcome) {

	/**
	 * Returns the forms of a method, the likelier one first. There are two if it takes
	 * and gives collections, since {@code List<Float>} may be many rows or one vector.
	 */
	static List<MethodForm> of(Class<?> client, Method method) {
		DeclaredType owner = DeclaredType.of(client);
		String name = "The method " + client.getSimpleName() + "." + method.getName();
		List<Declaration> parameters = new ArrayList<>();
		DeclaredType returned = owner.resolve(method.getGenericReturnType(), method.getDeclaringClass());
		for (Parameter parameter : method.getParameters()) {
			DeclaredType type = owner.resolve(parameter.getParameterizedType(), method.getDeclaringClass());
			if (AsyncType.of(type) == AsyncType.SUSPENDED) {
				returned = type;
			}
			else {
				parameters.add(new Declaration(parameter.getName(), type, marks(List.of(parameter))));
			}
		}
		int item = itemParameter(method, parameters);
		boolean shares = item >= 0;
		int place = shares ? item : ((parameters.size() == 1) ? 0 : -1);
		AsyncType in = (place >= 0) ? AsyncType.of(parameters.get(place).type()) : AsyncType.NONE;
		AsyncType out = AsyncType.of(returned);
		DeclaredType given = (place >= 0) ? AsyncType.content(parameters.get(place).type())
				: DeclaredType.of(Object.class);
		DeclaredType content = AsyncType.content(returned);
		DeclaredType wanted = content.raw().getName().equals("kotlin.Unit") ? DeclaredType.of(Void.class) : content;
		Declaration result = new Declaration("result", wanted, marks(List.of(method)));
		MethodForm single = new MethodForm(name, in, out, false,
				new RowTypes(withType(parameters, place, given), result, item), wanted, null);
		List<MethodForm> forms = new ArrayList<>();
		if ((in.isStream() || given.isCollection() || (shares && given.raw().isArray()))
				&& (out.isStream() || (shares && wanted.raw().isArray())
						|| wanted.collectionFactory().filter(factory -> wanted.isCollection()).isPresent())) {
			forms.add(single.forMany(in.isStream() ? given : given.element(),
					out.isStream() ? wanted : wanted.element()));
		}
		if (!in.isStream() && !out.isStream()) {
			forms.add(single);
		}
		if (forms.isEmpty() || (in != AsyncType.NONE && out == AsyncType.NONE)) {
			throw new ConfigurationException(name + " does not return what it takes.",
					"Return one row for one, a List or Flux for many, and a Mono, Flux or CompletableFuture if it takes one of those.");
		}
		boolean usesCoroutines = in == AsyncType.FLOW || out == AsyncType.FLOW || out == AsyncType.SUSPENDED;
		if (usesCoroutines && MethodForm.class.getResource("/kotlinx/coroutines/reactor/MonoKt.class") == null) {
			throw new ConfigurationException(
					name + " uses Kotlin's coroutines, but their bridge to Reactor is missing.",
					"Add org.jetbrains.kotlinx:kotlinx-coroutines-reactor.");
		}
		return forms;
	}

	static FieldMarks marks(List<AnnotatedElement> places) {
		return new FieldMarks(find(places, TfName.class).map(TfName::value).orElse(null),
				find(places, TfIgnore.class).isPresent(), find(places, TfVersion.class).isPresent(),
				find(places, TfUnit.class).map(TfUnit::value).orElse(null), find(places, TfUnknown.class).isPresent(),
				find(places, TfMissingAsNaN.class).isPresent());
	}

	private MethodForm forMany(DeclaredType input, DeclaredType answer) {
		boolean typed = answer.raw() == Outcome.Typed.class;
		boolean inOutcome = typed || answer.raw() == Outcome.class;
		if (inOutcome && !input.is(answer.argument(answer.raw(), 0).raw())) {
			throw new ConfigurationException(
					this.name + " returns " + answer + ", whose first type is not that of its rows.",
					"Write Outcome.Typed<" + input + ", ANSWER>.");
		}
		DeclaredType inner = typed ? answer.argument(answer.raw(), 1)
				: (inOutcome ? DeclaredType.of(Tensors.class) : answer);
		return new MethodForm(
				this.name, this.in, this.out, true, new RowTypes(withType(this.row.parameters(), place(), input),
						this.row.result().withType(inner), this.row.item()),
				this.returned, inOutcome ? answer.raw() : null);
	}

	/** Tells whether it takes a collection or an array of items that share values. */
	boolean takesItemList() {
		return this.many && this.row.item() >= 0 && !this.in.isStream();
	}

	/** Returns the index of the parameter that is wrapped, or that holds many rows. */
	int place() {
		return Math.max(0, this.row.item());
	}

	/** Returns a copy of the arguments, with the value in the {@link #place}. */
	@Nullable Object[] rowWith(@Nullable Object[] arguments, @Nullable Object value) {
		@Nullable Object[] copy = Arrays.copyOf(arguments, this.row.parameters().size());
		copy[place()] = value;
		return copy;
	}

	/** Returns the index of the only parameter beside shared ones, or else -1. */
	private static int itemParameter(Method method, List<Declaration> parameters) {
		IntPredicate shared = i -> method.getParameters()[i].isAnnotationPresent(TfShared.class);
		int[] others = IntStream.range(0, parameters.size())
			.filter(i -> !shared.test(i) && !parameters.get(i).marks().ignored())
			.toArray();
		return (others.length == 1 && IntStream.range(0, parameters.size()).anyMatch(shared)) ? others[0] : -1;
	}

	static List<Declaration> withType(List<Declaration> parameters, int index, DeclaredType type) {
		return IntStream.range(0, parameters.size())
			.mapToObj(i -> (i == index) ? parameters.get(i).withType(type) : parameters.get(i))
			.toList();
	}

	private static <A extends Annotation> Optional<A> find(List<AnnotatedElement> places, Class<A> type) {
		return places.stream().flatMap(place -> Stream.ofNullable(place.getAnnotation(type))).findFirst();
	}

}
