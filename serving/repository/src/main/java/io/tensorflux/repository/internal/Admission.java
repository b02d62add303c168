package io.tensorflux.repository.internal;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.internal.support.AnswerComparison;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.internal.support.LoadPace;
import io.tensorflux.internal.support.MadeUpInputs;
import io.tensorflux.internal.support.ModelFaults;
import io.tensorflux.internal.support.Shapes;
import io.tensorflux.internal.support.WarmUp;
import io.tensorflux.repository.spi.AdmissionOptions;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.failure.FailureKind;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.spi.OptimizeOptions;
import io.tensorflux.spi.Precision;
import io.tensorflux.spi.SavedSignature;

/**
 * Checks one loaded version against its samples, optimises it and warms it up.
 * <p>
 * A signature that changes state or draws random numbers gets no made-up row. It gets
 * only the warm-up requests, which change its state as they do in TF Serving.
 */
record Admission(ManagedContext context, LoadedVersion model, AdmissionOptions options) {

	/** The code of a refusal for answers that differ from the samples'. */
	static final StatusCode WRONG_ANSWERS = StatusCode.DATA_LOSS;

	/** A recorded request may loop or wait for this long. */
	private static final Duration RECORDED_TIMEOUT = Duration.ofMinutes(1);

	private static final Duration MADE_UP_TIMEOUT = Duration.ofSeconds(10);

	/**
	 * Returns what the version passed, or throws why it must not take traffic.
	 * @param copies loads the same files again
	 */
	String examine(Supplier<LoadedVersion> copies) {
		requireCallable();
		LoadPace.yieldToCalls();
		this.model.checkWeights();
		checkPadding();
		Map<String, List<Tensors>> sampleInputs = new HashMap<>();
		int samples = reproduceSamples(copies, sampleInputs);
		if (samples == 0 && this.options.requireSamples()) {
			throw refusal("It has no samples, and they are required.",
					"Record requests and answers as assets.extra/samples.json.");
		}
		this.model.optimize(sampleInputs, new OptimizeOptions(this.options.optimize(), this.options.backend(),
				this.options.precision(), this.options.tolerance()));
		int replayed = this.options.warmupRequests() ? countCalls(true, this::replay) : 0;
		long madeUp = this.model.callable().stream().filter(this::warmsOnMadeUpInputs).count();
		requireCallable();
		StringBuilder detail = new StringBuilder(
				"samples reproduced: %s; warm-up requests run: %s; signatures warmed on made-up inputs: %s of %s"
					.formatted(samples, replayed, madeUp, this.model.callable().size()));
		for (SavedSignature function : this.model.callable()) {
			// The lookup tables are read now, so that no caller waits for that.
			function.vocabularies();
			if (function.optimization().precision() != Precision.FLOAT32) {
				detail.append(String.format(Locale.ROOT, "; in %s the answers of '%s' moved by %.1e",
						function.optimization().precision(), function.name(), function.optimization().deviation()));
			}
		}
		this.model.unusable()
			.forEach((name, reason) -> detail
				.append("; the signature '" + name + "' cannot be called. " + reason.getMessage()));
		return detail.toString();
	}

	/** Returns the refusal of a whole version for one of its signatures. */
	static ModelLoadException unusable(LoadedVersion model, String signature, String whyItMatters) {
		TfException reason = Objects.requireNonNull(model.unusable().get(signature));
		return refusal("Its signature '" + signature + "'" + whyItMatters + " can never answer. " + reason.problem(),
				reason.fix());
	}

	private void requireCallable() {
		if (this.model.callable().isEmpty()) {
			throw this.model.unusable().isEmpty()
					? refusal("It has no signature that can be called.",
							"Export it with a signature, as model.export() does.")
					: unusable(this.model, this.model.unusable().keySet().iterator().next(), "");
		}
	}

	private void checkPadding() {
		List<ServedFunction> functions = this.model.callable().stream().map(this::served).toList();
		functions.forEach(ServedFunction::checkPadding);
		List<String> inputs = functions.stream()
			.flatMap(function -> function.signature().inputs().stream())
			.map(TensorSpec::name)
			.distinct()
			.toList();
		for (String padded : functions.get(0).options().padding().keySet()) {
			if (!inputs.contains(padded)) {
				throw refusal("The property batching.padding names '" + padded + "', which is no input.",
						"Use one of " + inputs + ", in brackets if it has dots.");
			}
		}
	}

	/**
	 * The samples of a model with state run on a copy, so that no caller sees their
	 * effects.
	 */
	private int reproduceSamples(Supplier<LoadedVersion> copies, Map<String, List<Tensors>> sampleInputs) {
		boolean onCopy = this.model.callable().stream().anyMatch(function -> function.stateWriter().isPresent())
				&& !Sample.files(this.model.folder(), false).isEmpty();
		LoadedVersion tried = onCopy ? copies.get() : this.model;
		try {
			return countCalls(false, file -> forEachSample(file, sample -> reproduce(sample, tried, sampleInputs)));
		}
		finally {
			if (onCopy) {
				tried.free();
			}
		}
	}

	/** Checks a sample, and keeps its inputs for trying the faster graphs. */
	private void reproduce(Sample sample, LoadedVersion tried, Map<String, List<Tensors>> sampleInputs) {
		SavedSignature function = this.model.function(sample.signature());
		Tensors actual = call(tried.function(sample.signature()), sample.inputs());
		for (String name : sample.outputs().names()) {
			AnswerComparison.difference(sample.outputs().get(name), actual.get(name), this.options.tolerance())
				.ifPresent(difference -> {
					throw new ModelLoadException(WRONG_ANSWERS,
							"The output '" + name + "' does not reproduce: " + difference + ".",
							"Check that the samples, weights and assets come from one export, or raise the tolerance.",
							null);
				});
		}
		if (!sampleInputs.containsKey(sample.signature())) {
			served(function).setExampleInputs(sample.inputs());
		}
		sampleInputs.computeIfAbsent(sample.signature(), signature -> new ArrayList<>()).add(sample.inputs());
	}

	/** Runs the requests of TF Serving's warm-up file or of a request log. */
	private int replay(Path file) {
		if (!file.endsWith(WarmupRequests.FILE)) {
			return forEachSample(file, logged -> call(this.model.function(logged.signature()), logged.inputs()));
		}
		try (Stream<Tensors> records = this.context.tfRecords(file).stream()) {
			return new WarmupRequests(this.model).replay(records.iterator());
		}
	}

	private int forEachSample(Path file, Consumer<Sample> action) {
		List<Sample> samples = Sample.read(file, this.model::function);
		samples.forEach(action);
		return samples.size();
	}

	private ServedFunction served(SavedSignature function) {
		return Invoker.of(this.context).served(function);
	}

	/** Runs a recorded request. It may be a real one, and anyone may read a refusal. */
	static Tensors call(SavedSignature function, Tensors inputs) {
		LoadPace.yieldToCalls();
		try {
			return function.run(List.of(inputs), false, CallControl.within(RECORDED_TIMEOUT));
		}
		catch (TfException failure) {
			if (failure instanceof InvalidInputException && !ErrorText.logsValues()) {
				// If a name, type or shape is wrong, this says so without the values.
				function.run(List.of(MadeUpInputs.shapedLike(inputs, MadeUpInputs.strings(function.opTypes()).get(0))),
						false, CallControl.within(MADE_UP_TIMEOUT));
			}
			throw ErrorText.withoutValues(failure);
		}
	}

	/**
	 * The model may reject made-up inputs. But some of its own faults show only in a run,
	 * such as a variable that was never saved, and those make the signature unusable.
	 */
	private boolean warmsOnMadeUpInputs(SavedSignature function) {
		if (function.stateWriter().isPresent()) {
			return false;
		}
		List<Tensors> answers = new ArrayList<>();
		Optional<TfException> failure = WarmUp.run(MADE_UP_TIMEOUT, control -> {
			Tensors inputs = MadeUpInputs.of(function);
			answers.add(function.run(List.of(inputs), false, control));
			served(function).setExampleInputs(inputs);
			served(function).setPublicExample(inputs);
		});
		if (failure.filter(rejected -> FailureKind.of(rejected).isInputsFault()).isPresent()) {
			ExampleSearch.find(function, served(function).exampleInputs())
				.ifPresent(served(function)::setPublicExample);
		}
		failure.filter(ModelFaults::isModelsOwn)
			.ifPresent(fault -> this.model.markUnusable(function.name(),
					refusal(fault.problem(), ModelFaults.fix(fault))));
		answers.stream().findFirst().ifPresent(answer -> requireDeclaredShapes(function, answer));
		return failure.isEmpty();
	}

	/**
	 * An output whose shape an old exporter left out reads as a scalar, and is not
	 * judged.
	 */
	private static void requireDeclaredShapes(SavedSignature function, Tensors answer) {
		for (TensorSpec declared : function.signature().outputs()) {
			Tensor given = answer.get(declared.name());
			if (!declared.shape().isScalar() && !given.isRagged() && !declared.accepts(given)) {
				throw refusal(
						"Its signature '%s' declares the output %s, but gives the shape %s.".formatted(function.name(),
								declared, Shapes.text(given.shape())),
						"Take the graph and the weights from one export, and declare the shapes that it really has.");
			}
		}
	}

	/** Runs the recorded calls of each file, and names the file if one of them fails. */
	private int countCalls(boolean forWarmUp, ToIntFunction<Path> run) {
		int calls = 0;
		for (Path file : Sample.files(this.model.folder(), forWarmUp)) {
			String place = "In " + this.model.folder().relativize(file) + ": ";
			try {
				calls += run.applyAsInt(file);
			}
			catch (ModelLoadException refused) {
				throw new ModelLoadException(refused.code(), place + refused.problem(), refused.fix(), null);
			}
			catch (TfException failure) {
				// A code that leads to a retry is kept.
				throw new ModelLoadException(
						LoadRetry.mayPass(failure) ? failure.code() : StatusCode.FAILED_PRECONDITION,
						place + failure.problem(), "Copy that file again, or record it again with this version.", null);
			}
		}
		return calls;
	}

	private static ModelLoadException refusal(String problem, String fix) {
		return new ModelLoadException(StatusCode.FAILED_PRECONDITION, problem, fix, null);
	}

}
