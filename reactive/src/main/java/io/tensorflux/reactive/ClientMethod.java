package io.tensorflux.reactive;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.binding.spi.BindingOptions;
import io.tensorflux.binding.spi.RowBinding;
import io.tensorflux.reactive.spi.ReactiveCalls;
import io.tensorflux.reactive.spi.ReactiveCalls.StreamCodec;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.LeasedVersion;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.spi.Lease;
import io.tensorflux.spi.ManagedFunction;

/**
 * One method of a client. It calls the invoker with the method's rows, and hands the
 * answers back in the method's form.
 *
 * @param key under which each version keeps a binding, which equal clients share
 */
record ClientMethod(Object key, MethodForm form, BindingOptions options, CallTarget target, Invoker invoker,
		CallOptions singleCall, CallOptions streamedCall) implements BoundMethod {

	/** A deadline of zero leaves the model's own. */
	ClientMethod(Object key, MethodForm form, BindingOptions options, CallTarget target, Duration deadline) {
		this(key, form, options, target, target.invoker(),
				deadline.isZero() ? CallOptions.single() : CallOptions.single().withDeadline(deadline),
				deadline.isZero() ? CallOptions.streamed() : CallOptions.streamed().withDeadline(deadline));
	}

	@Override
	public void check(GraphFunction version) {
		RowBinding binding = binding(this.invoker.served(version));
		if (version instanceof ManagedFunction managed) {
			// A traced function outlives swaps of the models that it applies, so each of
			// their new versions must pass the check too.
			managed.requireOfVocabularies(this.key, binding::checkEnums);
		}
	}

	/** Tells whether the method's types fit what is served now, whatever their values. */
	boolean fits() {
		try (Lease<GraphFunction> version = this.target.lease()) {
			pair(this.invoker.served(version.get()));
			return true;
		}
		catch (TfException misfit) {
			return false;
		}
	}

	@Override
	public @Nullable Object invoke(@Nullable Object[] arguments) {
		AsyncType out = this.form.out();
		if (out == AsyncType.NONE) {
			if (Schedulers.isInNonBlockingThread()) {
				throw new IllegalStateException(
						"A blocking call of " + this.target + " was made on the non-blocking thread "
								+ Thread.currentThread().getName() + ". Return a Mono or a Flux instead.");
			}
			if (this.form.takesItemList()) {
				ItemListCall call = new ItemListCall(this, arguments);
				return collected(
						call.answers(this.invoker.prepare(this.target, this.singleCall, call::inputs).await()));
			}
			List<@Nullable Object[]> rows = rows(arguments);
			Object result = toResult(this.invoker.prepare(this.target, this.singleCall, toInputs(rows)).await(), rows);
			return returnsNothing() ? null : result;
		}
		Flux<@Nullable Object[]> given = (this.form.in() == AsyncType.NONE)
				? Flux.<@Nullable Object[]>just(
						new Object[][] { Arrays.copyOf(arguments, this.form.row().parameters().size()) })
				: this.form.in()
					.open(Objects.requireNonNull(arguments[this.form.place()], "The argument is null"))
					.map(value -> this.form.rowWith(arguments, value));
		if (out.isStream()) {
			return (out == AsyncType.FLOW) ? Coroutines.toFlow(stream(given)) : stream(given);
		}
		Mono<Object> answer = this.form.in().isStream() ? stream(given).collectList().map(this::collected)
				: given.next().flatMap(this::later);
		Mono<Object> wanted = returnsNothing() ? answer.ignoreElement() : answer;
		if (out == AsyncType.SUSPENDED) {
			return Coroutines.await(wanted, Objects.requireNonNull(arguments[arguments.length - 1]));
		}
		return (out == AsyncType.MONO) ? wanted : wanted.toFuture();
	}

	private Flux<Object> stream(Flux<@Nullable Object[]> given) {
		if (this.form.takesItemList()) {
			return given.concatMap(this::itemsLater).flatMapIterable(answers -> answers);
		}
		Flux<@Nullable Object[]> rows = this.form.in().isStream() ? given : given.flatMapIterable(this::rows);
		return Flux.defer(() -> {
			AtomicLong index = new AtomicLong();
			return ReactiveCalls.stream(rows, this.target, this.streamedCall, function -> {
				RowBinding binding = binding(function);
				return new StreamCodec<@Nullable Object[], Object>(
						row -> CallInput.row(binding.encode(row)).withOutputs(binding.outputs()),
						(row, output) -> answer(binding, row, output, index.getAndIncrement()));
			});
		});
	}

	private Mono<List<Object>> itemsLater(@Nullable Object[] arguments) {
		ItemListCall call = new ItemListCall(this, arguments);
		return ReactiveCalls.call(this.invoker, this.target, this.singleCall, call::inputs).map(call::answers);
	}

	private Mono<Object> later(@Nullable Object[] arguments) {
		if (this.form.takesItemList()) {
			return itemsLater(arguments).map(this::collected);
		}
		List<@Nullable Object[]> rows = rows(arguments);
		return ReactiveCalls.call(this.invoker, this.target, this.singleCall, toInputs(rows))
			.map(call -> toResult(call, rows));
	}

	RowBinding binding(ServedFunction served) {
		return served.attachment(this.key, RowBinding.class, () -> {
			RowBinding binding = pair(served);
			if (served.function() instanceof ManagedFunction managed) {
				binding.checkEnums(managed.vocabularies());
			}
			return binding;
		});
	}

	private RowBinding pair(ServedFunction served) {
		return RowBinding.of(this.form.name(), this.form.row(), served, this.options);
	}

	/** Returns the arguments of each row. */
	private List<@Nullable Object[]> rows(@Nullable Object[] arguments) {
		List<@Nullable Object[]> rows = new ArrayList<>(1);
		if (!this.form.many()) {
			rows.add(arguments);
		}
		else if (arguments[0] instanceof Iterable<?> elements) {
			elements.forEach(row -> rows.add(new Object[] { row }));
		}
		else {
			throw new InvalidInputException("The list of rows is null.", "Give it a value.");
		}
		return rows;
	}

	/**
	 * Returns what encodes the rows. A row that cannot be converted fails the whole call
	 * before anything runs, unless the method returns outcomes.
	 */
	Function<LeasedVersion, List<CallInput>> toInputs(List<@Nullable Object[]> rows) {
		return version -> {
			RowBinding binding = binding(version.function());
			List<CallInput> inputs = new ArrayList<>(rows.size());
			for (@Nullable
			Object[] row : rows) {
				try {
					inputs.add(CallInput.row(binding.encode(row)).withOutputs(binding.outputs()));
				}
				catch (RuntimeException bad) {
					if (this.form.outcome() == null) {
						throw this.form.many() ? inRow(inputs.size(), bad) : bad;
					}
					inputs.add(CallInput.failed(bad));
				}
			}
			return inputs;
		};
	}

	private Object toResult(CallResult call, List<@Nullable Object[]> rows) {
		RowBinding binding = binding(call.function());
		return this.form.many() ? collected(IntStream.range(0, rows.size())
			.mapToObj(i -> answer(binding, rows.get(i), call.outputs().get(i), i))
			.toList()) : binding.decode(call.only().get(), rows.get(0));
	}

	/** Returns the answer to one of many rows, or an outcome, whose row may be null. */
	@SuppressWarnings("NullAway")
	Object answer(RowBinding binding, @Nullable Object[] row, CallOutput output, long index) {
		Class<?> outcome = this.form.outcome();
		Optional<Object> answer = Optional.empty();
		Optional<Throwable> error = Optional.empty();
		try {
			answer = Optional.of(binding.decode(output.get(), row));
		}
		catch (RuntimeException failure) {
			if (outcome == null) {
				throw inRow(index, failure);
			}
			error = Optional.of(inRow(index, failure));
		}
		if (outcome == Outcome.class) {
			return new Outcome<>(row[this.form.place()], answer.map(Tensors.class::cast), error);
		}
		return (outcome != null) ? new Outcome.Typed<>(row[this.form.place()], answer, error) : answer.orElseThrow();
	}

	private Object collected(List<Object> answers) {
		if (this.form.returned().raw().isAssignableFrom(List.class)) {
			return answers;
		}
		if (this.form.returned().raw().isArray()) {
			return ItemListCall.toArray(answers, this.form.returned().raw().getComponentType());
		}
		Collection<Object> collection = this.form.returned().collectionFactory().orElseThrow().get();
		collection.addAll(answers);
		return collection;
	}

	private boolean returnsNothing() {
		return this.form.returned().raw() == void.class || this.form.returned().raw() == Void.class;
	}

	/** Adds the row's index to a message, if that keeps the exception's type. */
	private static RuntimeException inRow(long index, RuntimeException failure) {
		String start = "Row " + index + ": ";
		if (failure instanceof InvalidInputException invalid) {
			return new InvalidInputException(start + invalid.problem(), invalid.fix());
		}
		return (failure instanceof TfException known && known.getClass() == TfException.class)
				? new TfException(known.code(), start + known.problem(), known.fix(), known.getCause()) : failure;
	}

}
