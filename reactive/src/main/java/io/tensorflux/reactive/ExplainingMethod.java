package io.tensorflux.reactive;

import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

import io.tensorflux.ConfigurationException;
import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.binding.spi.BindingOptions;
import io.tensorflux.binding.spi.DeclaredType;
import io.tensorflux.binding.spi.RowBinding;
import io.tensorflux.binding.spi.RowTypes;
import io.tensorflux.binding.spi.RowTypes.Declaration;
import io.tensorflux.explain.spi.ExplainedValue;
import io.tensorflux.explain.spi.Explainer;
import io.tensorflux.reactive.spi.ExplainingThreads;
import io.tensorflux.serving.Explanation;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.Vocabulary;

/**
 * A client's method that returns explanations. It takes rows as any other method does,
 * and perhaps a baseline beside them.
 */
final class ExplainingMethod implements BoundMethod {

	private final String name;

	private final CallTarget target;

	private final CallOptions call;

	private final BindingOptions options;

	/** Under this each version keeps the bindings, which equal clients share. */
	private final Object key;

	private final Form form;

	private final ExplainedValue value;

	/** A deadline of zero leaves the model's own. */
	ExplainingMethod(Class<?> client, Method method, BindingOptions options, CallTarget target, Duration deadline) {
		this.name = nameOf(client, method);
		this.target = target;
		this.call = deadline.isZero() ? CallOptions.streamed() : CallOptions.streamed().withDeadline(deadline);
		this.options = options;
		this.key = List.of(client, method, options.converters());
		this.form = Form.of(client, method);
		TfExplain chosen = method.getAnnotation(TfExplain.class);
		this.value = new ExplainedValue(
				(chosen != null && !chosen.output().isEmpty()) ? chosen.output()
						: this.form.row.result().marks().name(),
				(chosen != null && chosen.index() >= 0) ? chosen.index() : null);
	}

	/**
	 * Returns the types of one row and its answer, if the method is one that explains.
	 */
	static Optional<RowTypes> rowTypes(Class<?> client, Method method) {
		boolean explains = method.toGenericString().contains(Explanation.class.getName() + "<")
				|| method.getReturnType() == Explanation.class || method.isAnnotationPresent(TfExplain.class)
				|| Arrays.stream(method.getParameters()).anyMatch(given -> given.isAnnotationPresent(TfBaseline.class));
		return explains ? Optional.of(Form.of(client, method).row) : Optional.empty();
	}

	private static String nameOf(Class<?> client, Method method) {
		return "The method " + client.getSimpleName() + "." + method.getName();
	}

	@Override
	public void check(GraphFunction version) {
		Bindings bindings = bindings(version);
		try {
			Explainer.check(version, bindings.value);
		}
		catch (TfException unfit) {
			throw new ConfigurationException(this.name + " returns explanations. " + unfit.problem(), unfit.fix());
		}
		if (version instanceof ManagedFunction managed) {
			managed.requireOfVocabularies(this.key, bindings::checkEnums);
		}
	}

	private Bindings bindings(GraphFunction version) {
		ServedFunction served = Invoker.of(version).served(version);
		return served.attachment(this.key, Bindings.class, () -> {
			RowBinding row = RowBinding.of(this.name, this.form.row, served, this.options);
			Bindings bindings = new Bindings(row, RowBinding.of(this.name, this.form.baseline, served, this.options),
					valueFor(row.outputs(), version));
			if (version instanceof ManagedFunction managed) {
				bindings.checkEnums(managed.vocabularies());
			}
			return bindings;
		});
	}

	/** Unless an output is chosen, the only one of floats that the answer holds is. */
	private ExplainedValue valueFor(@Nullable Set<String> held, GraphFunction version) {
		List<TensorSpec> floats = version.signature()
			.outputs()
			.stream()
			.filter(output -> held != null && held.contains(output.name()) && output.type() != null
					&& output.type().isFloating())
			.toList();
		return (this.value.output() == null && floats.size() == 1)
				? new ExplainedValue(floats.get(0).name(), this.value.index()) : this.value;
	}

	@Override
	public @Nullable Object invoke(@Nullable Object[] arguments) {
		Object baseline = (this.form.baselineAt >= 0) ? arguments[this.form.baselineAt] : null;
		@Nullable Object[] given = this.form.rowAt.stream().map(place -> arguments[place]).toArray();
		AsyncType out = this.form.out;
		if (out == AsyncType.NONE) {
			if (Schedulers.isInNonBlockingThread()) {
				throw new IllegalStateException(this.name + " blocks, and was called on the non-blocking thread "
						+ Thread.currentThread().getName() + ". Return a Mono or a Flux instead.");
			}
			return result(explain(rows(given), baseline, System.nanoTime()));
		}
		Flux<@Nullable Object[]> calls = (this.form.in == AsyncType.NONE)
				? Flux.<@Nullable Object[]>just(new Object[][] { given })
				: this.form.in.open(Objects.requireNonNull(given[this.form.place], "The argument is null"))
					.map(element -> this.form.rowWith(given, element));
		Flux<Object> explanations = calls
			.concatMap(one -> ExplainingThreads.run(this.target.invoker().threads(),
					start -> explain(rows(one), baseline, start)))
			.concatMapIterable(some -> some);
		if (out.isStream()) {
			return (out == AsyncType.FLOW) ? Coroutines.toFlow(explanations) : explanations;
		}
		Mono<Object> answer = this.form.many ? explanations.collectList().map(this::result) : explanations.next();
		if (out == AsyncType.SUSPENDED) {
			return Coroutines.await(answer, Objects.requireNonNull(arguments[arguments.length - 1]));
		}
		return (out == AsyncType.MONO) ? answer : answer.toFuture();
	}

	private Object result(List<Object> explanations) {
		return this.form.many ? explanations : explanations.get(0);
	}

	/** Returns the arguments of each row. */
	private List<@Nullable Object[]> rows(@Nullable Object[] given) {
		List<@Nullable Object[]> rows = new ArrayList<>();
		if (!this.form.many || this.form.in.isStream()) {
			rows.add(given);
		}
		else if (given[this.form.place] instanceof Iterable<?> elements) {
			elements.forEach(row -> rows.add(this.form.rowWith(given, row)));
		}
		else {
			throw new InvalidInputException("The list of rows is null.", "Give it a value.");
		}
		return rows;
	}

	private List<Object> explain(List<@Nullable Object[]> rows, @Nullable Object baseline, long start) {
		return this.target.lease().use(version -> {
			Bindings bindings = bindings(version);
			Map<String, String> fields = bindings.row.fieldsByInput();
			List<Object> explanations = new ArrayList<>();
			Tensors typical = (baseline != null) ? bindings.baseline.encode(new Object[] { baseline }) : null;
			List<CallInput> inputs = rows.stream().map(row -> CallInput.row(bindings.row.encode(row))).toList();
			Explainer.of(version, typical, bindings.value).explainAll(inputs, this.call, start, found -> {
				Object answer = bindings.row.decode(found.answer(), rows.get(explanations.size()));
				explanations.add(new Explanation<>(answer, found.version(), found.output(), found.index(),
						found.value(), found.baselineValue(), byField(found.attributions(), fields),
						byField(found.errors(), fields)));
			});
			return explanations;
		});
	}

	/** Renames each feature after its field. An element keeps its index. */
	private static Map<String, Double> byField(Map<String, Double> byInput, Map<String, String> fields) {
		Map<String, Double> renamed = new LinkedHashMap<>();
		byInput.forEach((feature, number) -> {
			int end = (fields.containsKey(feature) || !feature.contains("[")) ? feature.length()
					: feature.lastIndexOf('[');
			String input = feature.substring(0, end);
			renamed.merge(fields.getOrDefault(input, input) + feature.substring(end), number, Double::sum);
		});
		return renamed;
	}

	private record Bindings(RowBinding row, RowBinding baseline, ExplainedValue value) {

		void checkEnums(Map<String, Vocabulary> vocabularies) {
			this.row.checkEnums(vocabularies);
			this.baseline.checkEnums(vocabularies);
		}

	}

	/**
	 * What the method's declaration says.
	 *
	 * @param many whether it takes and gives many rows
	 * @param rowAt the places of the parameters that give the rows
	 * @param place which of those is the only one that is not shared, or -1
	 * @param baselineAt the place of the baseline, or -1
	 */
	private record Form(AsyncType in, AsyncType out, boolean many, RowTypes row, RowTypes baseline, List<Integer> rowAt,
			int place, int baselineAt) {

		@Nullable Object[] rowWith(@Nullable Object[] given, @Nullable Object element) {
			@Nullable Object[] copy = given.clone();
			copy[this.place] = element;
			return copy;
		}

		static Form of(Class<?> client, Method method) {
			DeclaredType owner = DeclaredType.of(client);
			DeclaredType returned = owner.resolve(method.getGenericReturnType(), method.getDeclaringClass());
			List<Declaration> all = new ArrayList<>();
			List<Integer> rowAt = new ArrayList<>();
			List<Integer> baselineAt = new ArrayList<>();
			for (Parameter parameter : method.getParameters()) {
				DeclaredType type = owner.resolve(parameter.getParameterizedType(), method.getDeclaringClass());
				if (AsyncType.of(type) == AsyncType.SUSPENDED) {
					returned = type;
				}
				else {
					(parameter.isAnnotationPresent(TfBaseline.class) ? baselineAt : rowAt).add(all.size());
					all.add(new Declaration(parameter.getName(), type, MethodForm.marks(List.of(parameter))));
				}
			}
			List<Declaration> row = rowAt.stream().map(all::get).toList();
			int[] own = IntStream.range(0, row.size())
				.filter(i -> !method.getParameters()[rowAt.get(i)].isAnnotationPresent(TfShared.class))
				.toArray();
			int place = (own.length == 1) ? own[0] : -1;
			DeclaredType only = (place >= 0) ? row.get(place).type() : DeclaredType.of(Object.class);
			AsyncType in = AsyncType.of(only);
			AsyncType out = AsyncType.of(returned);
			DeclaredType given = AsyncType.content(only);
			DeclaredType wanted = AsyncType.content(returned);
			boolean listed = !out.isStream() && wanted.isCollection() && wanted.raw().isAssignableFrom(List.class);
			boolean many = listed || out.isStream();
			DeclaredType explanation = listed ? wanted.element() : wanted;
			if (explanation.raw() != Explanation.class || baselineAt.size() > 1
					|| (in != AsyncType.NONE && out == AsyncType.NONE)
					|| (many ? !in.isStream() && !given.isCollection() : in.isStream())) {
				throw new ConfigurationException(
						nameOf(client, method) + " does not have the form of one that explains.",
						"Return an Explanation<ANSWER> for one row, or a List or Flux of them for many, and mark at most one parameter as @TfBaseline.");
			}
			DeclaredType one = (many && !in.isStream()) ? given.element() : given;
			Declaration answer = new Declaration("result", explanation.argument(Explanation.class, 0),
					MethodForm.marks(List.of(method)));
			RowTypes types = new RowTypes(MethodForm.withType(row, place, one), answer, (row.size() > 1) ? place : -1);
			return baselineAt.isEmpty() ? new Form(in, out, many, types, types, rowAt, place, -1) : new Form(in, out,
					many, types,
					new RowTypes(List.of(all.get(baselineAt.get(0))), answer.withType(DeclaredType.of(Void.class))),
					rowAt, place, baselineAt.get(0));
		}

	}

}
