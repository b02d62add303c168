package io.tensorflux.reactive;

import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;
import io.tensorflux.Tensors;
import io.tensorflux.binding.internal.FieldMarks;
import io.tensorflux.binding.internal.JavaType;
import io.tensorflux.binding.internal.Property;

/**
 * One reading of a client's method: what its rows are, and what is around them.
 *
 * @param name its name in messages
 * @param in what is around its only parameter
 * @param out what is around its result
 * @param many whether it takes and gives many rows
 * @param parameters the fields of one row
 * @param result the answer for one row
 * @param returned what its holder holds: the answer, or a collection of answers or
 * outcomes
 * @param outcome the kind of outcome that each answer is put into, if any
 */
record MethodForm(String name, Holder in, Holder out, boolean many, List<Property> parameters, Property result,
		JavaType returned, @Nullable Class<?> outcome) {

	/**
	 * Returns the readings of a method, the likelier one first. There are two if it takes
	 * and gives collections, since {@code List<Float>} may be many rows or one vector.
	 */
	static List<MethodForm> of(Class<?> client, Method method) {
		JavaType owner = JavaType.of(client);
		String name = "The method " + client.getSimpleName() + "." + method.getName();
		List<Property> parameters = new ArrayList<>();
		JavaType returned = owner.resolve(method.getGenericReturnType());
		for (Parameter parameter : method.getParameters()) {
			JavaType type = owner.resolve(parameter.getParameterizedType());
			int position = parameters.size();
			if (Holder.of(type) == Holder.SUSPENDED) {
				returned = type;
			}
			else {
				parameters.add(new Property(parameter.getName(), type, marks(List.of(parameter)),
						arguments -> ((Object[]) arguments)[position]));
			}
		}
		Holder in = (parameters.size() == 1) ? Holder.of(parameters.get(0).type()) : Holder.NONE;
		Holder out = Holder.of(returned);
		JavaType given = (parameters.size() == 1) ? Holder.content(parameters.get(0).type())
				: JavaType.of(Object.class);
		JavaType content = Holder.content(returned);
		JavaType wanted = content.raw().getName().equals("kotlin.Unit") ? JavaType.of(Void.class) : content;
		Property result = new Property("result", wanted, marks(List.of(method)), answer -> answer);
		MethodForm single = new MethodForm(name, in, out, false,
				(parameters.size() == 1) ? List.of(retyped(parameters.get(0), given)) : parameters, result, wanted,
				null);
		List<MethodForm> forms = new ArrayList<>();
		if ((in.isStream() || given.isCollection()) && (out.isStream()
				|| wanted.collectionFactory().filter(factory -> wanted.isCollection()).isPresent())) {
			forms.add(single.forMany(in.isStream() ? given : given.element(),
					out.isStream() ? wanted : wanted.element()));
		}
		if (!in.isStream() && !out.isStream()) {
			forms.add(single);
		}
		if (forms.isEmpty() || (in != Holder.NONE && out == Holder.NONE)) {
			throw new ConfigurationException(name + " does not return what it takes.",
					"Return one row for one, a List or Flux for many, and a Mono, Flux or CompletableFuture if it takes one of those.");
		}
		if (in == Holder.FLOW || out == Holder.FLOW || out == Holder.SUSPENDED) {
			requireCoroutineBridge(name);
		}
		return forms;
	}

	static FieldMarks marks(List<AnnotatedElement> places) {
		return new FieldMarks(find(places, TfName.class).map(TfName::value).orElse(null),
				find(places, TfIgnore.class).isPresent(), find(places, TfVersion.class).isPresent(),
				find(places, TfUnit.class).map(TfUnit::value).orElse(null), find(places, TfUnknown.class).isPresent(),
				find(places, TfMissingAsNaN.class).isPresent());
	}

	private MethodForm forMany(JavaType row, JavaType answer) {
		boolean typed = answer.raw() == Outcome.Typed.class;
		boolean inOutcome = typed || answer.raw() == Outcome.class;
		if (inOutcome && !row.is(answer.argument(answer.raw(), 0).raw())) {
			throw new ConfigurationException(
					this.name + " returns " + answer + ", whose first type is not that of its rows.",
					"Write Outcome.Typed<" + row + ", ANSWER>.");
		}
		JavaType inner = typed ? answer.argument(answer.raw(), 1) : (inOutcome ? JavaType.of(Tensors.class) : answer);
		return new MethodForm(this.name, this.in, this.out, true, List.of(retyped(this.parameters.get(0), row)),
				retyped(this.result, inner), this.returned, inOutcome ? answer.raw() : null);
	}

	private static Property retyped(Property property, JavaType type) {
		return new Property(property.name(), type, property.marks(), property.reader());
	}

	private static <A extends Annotation> Optional<A> find(List<AnnotatedElement> places, Class<A> type) {
		return places.stream().flatMap(place -> Stream.ofNullable(place.getAnnotation(type))).findFirst();
	}

	private static void requireCoroutineBridge(String name) {
		if (MethodForm.class.getResource("/kotlinx/coroutines/reactor/MonoKt.class") == null) {
			throw new ConfigurationException(
					name + " uses Kotlin's coroutines, but their bridge to Reactor is missing.",
					"Add org.jetbrains.kotlinx:kotlinx-coroutines-reactor.");
		}
	}

}
