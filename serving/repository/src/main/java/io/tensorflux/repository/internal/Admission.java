package io.tensorflux.repository.internal;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.repository.spi.AdmissionOptions;
import io.tensorflux.repository.spi.Sample;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.spi.OptimizeOptions;
import io.tensorflux.spi.Precision;
import io.tensorflux.spi.SavedSignature;
import io.tensorflux.support.AnswerComparison;
import io.tensorflux.support.MadeUpInputs;
import io.tensorflux.support.ModelFaults;

/** Checks a loaded version against its samples, and warms it up. */
final class Admission {

	/** The code of a refusal for answers that differ from the samples'. */
	static final StatusCode WRONG_ANSWERS = StatusCode.DATA_LOSS;

	/**
	 * A recorded request may loop or wait for this long.
	 */
	private static final Duration RECORDED_TIMEOUT = Duration.ofMinutes(1);

	private static final Duration MADE_UP_TIMEOUT = Duration.ofSeconds(10);

	/** The first call optimises the graph, and the next ones show what a call costs. */
	private static final int WARM_CALLS = 3;

	private final ManagedContext context;

	private final Invoker invoker;

	Admission(ManagedContext context) {
		this.context = context;
		this.invoker = Invoker.of(context);
	}

	/** Returns what the version passed, or throws why it must not take traffic. */
	String examine(LoadedVersion model, AdmissionOptions options) {
		Path folder = model.folder();
		requireCallable(model);
		checkPadding(model);
		int samples = 0;
		Map<String, List<Tensors>> inputs = new HashMap<>();
		List<Path> files = Samples.files(folder);
		for (Path file : files.stream().filter(Predicate.not(Samples::isWarmUp)).toList()) {
			String name = String.valueOf(folder.relativize(file));
			samples += recorded(name, () -> reproduce(model, file, options.tolerance(), inputs));
		}
		if (samples == 0 && options.requireSamples()) {
			throw refusal("It has no samples, and they are required.",
					"Record requests and answers as assets.extra/samples.json.");
		}
		model.optimize(inputs,
				new OptimizeOptions(options.optimize(), options.backend(), options.precision(), options.tolerance()));
		Path requests = folder.resolve(WarmupRequests.FILE);
		int replayed = (options.warmupRequests() && Files.exists(requests))
				? recorded(WarmupRequests.FILE, () -> replay(model, requests)) : 0;
		for (Path log : files.stream().filter(file -> options.warmupRequests() && Samples.isWarmUp(file)).toList()) {
			replayed += recorded(String.valueOf(folder.relativize(log)), () -> replayLog(model, log));
		}
		long madeUp = model.callable().stream().filter(function -> warmsOnMadeUpInputs(model, function)).count();
		requireCallable(model);
		// The tables are read now, so that no caller waits for that.
		model.callable().forEach(SavedSignature::vocabularies);
		return "samples reproduced: %s; warm-up requests run: %s; signatures warmed on made-up inputs: %s of %s"
			.formatted(samples, replayed, madeUp, model.callable().size())
				+ precisionNotes(model)
				+ model.unusable()
					.entrySet()
					.stream()
					.map(entry -> "; the signature '" + entry.getKey() + "' cannot be called. "
							+ entry.getValue().getMessage())
					.collect(Collectors.joining());
	}

	private static String precisionNotes(LoadedVersion model) {
		return model.callable()
			.stream()
			.filter(function -> function.optimization().precision() == Precision.BFLOAT16)
			.map(function -> String.format(Locale.ROOT, "; in bfloat16 the answers of '%s' moved by %.1e",
					function.name(), function.optimization().deviation()))
			.collect(Collectors.joining());
	}

	private static void requireCallable(LoadedVersion model) {
		if (model.callable().isEmpty()) {
			throw model.unusable()
				.keySet()
				.stream()
				.findFirst()
				.map(signature -> unusable(model, signature, ""))
				.orElseGet(() -> refusal("It has no signature that can be called.",
						"Export it with a signature, as model.export() does."));
		}
	}

	/** Returns the refusal of a whole version for one of its signatures. */
	static ModelLoadException unusable(LoadedVersion model, String signature, String whyItMatters) {
		TfException reason = Objects.requireNonNull(model.unusable().get(signature));
		return refusal("Its signature '" + signature + "'" + whyItMatters + " can never answer. " + reason.problem(),
				reason.fix());
	}

	private void checkPadding(LoadedVersion model) {
		List<ServedFunction> functions = model.callable().stream().map(this.invoker::served).toList();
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

	/** Also adds the inputs of each sample to those of its signature. */
	private int reproduce(LoadedVersion model, Path file, double tolerance, Map<String, List<Tensors>> inputs) {
		List<Sample> samples = Samples.read(file, model::function);
		for (Sample sample : samples) {
			inputs.computeIfAbsent(sample.signature(), signature -> new ArrayList<>()).add(sample.inputs());
			Tensors actual = run(model.function(sample.signature()), sample.inputs());
			for (String name : sample.outputs().names()) {
				Optional<String> difference = AnswerComparison.difference(sample.outputs().get(name), actual.get(name),
						tolerance);
				if (difference.isPresent()) {
					throw new ModelLoadException(WRONG_ANSWERS,
							"The output '" + name + "' does not reproduce: " + difference.get() + ".",
							"Check that the samples, weights and assets come from one export, or raise the tolerance.",
							null);
				}
			}
		}
		return samples.size();
	}

	private static int replayLog(LoadedVersion model, Path file) {
		List<Sample> calls = Samples.read(file, model::function);
		calls.forEach(logged -> call(model.function(logged.signature()), logged.inputs(), RECORDED_TIMEOUT));
		return calls.size();
	}

	private int replay(LoadedVersion model, Path file) {
		try (Stream<Tensors> records = this.context.tfRecords(file).stream()) {
			return WarmupRequests.replay(records.map(record -> record.single().toByteStrings()[0]).iterator(),
					(signature, inputs, outputs) -> call(outputs.isEmpty() ? model.function(signature)
							: model.function(signature).returningOnly(outputs), inputs, RECORDED_TIMEOUT));
		}
	}

	/**
	 * Only samples become examples: warm-up requests are often recorded from live
	 * traffic.
	 */
	private Tensors run(SavedSignature function, Tensors inputs) {
		Tensors outputs = call(function, inputs, RECORDED_TIMEOUT);
		ServedFunction served = this.invoker.served(function);
		if (served.exampleInputs().isEmpty()) {
			served.setExampleInputs(inputs);

		}
		return outputs;
	}

	private static Tensors call(SavedSignature function, Tensors inputs, Duration timeout) {
		return function.run(List.of(inputs), false, CallControl.within(timeout));
	}

	/** Some faults show only in a run, such as a variable that was never saved. */
	private boolean warmsOnMadeUpInputs(LoadedVersion model, SavedSignature function) {
		if (function.stateWriter().isPresent()) {
			return false;
		}
		try {
			Tensors inputs = MadeUpInputs.of(function);
			for (int i = 0; i < WARM_CALLS; i++) {
				call(function, inputs, MADE_UP_TIMEOUT);
			}
			this.invoker.served(function).setExampleInputs(inputs);
			return true;
		}
		catch (TfException rejected) {
			if (ModelFaults.isModelsOwn(rejected)) {
				model.markUnusable(function.name(), refusal(rejected.problem(),
						"Export it again for a CPU and for TensorFlow 2.18, with all its variables and tables tracked."));
			}
			return false;
		}
	}

	private static int recorded(String file, IntSupplier check) {
		try {
			return check.getAsInt();
		}
		catch (ModelLoadException refused) {
			throw new ModelLoadException(refused.code(), "In " + file + ": " + refused.problem(), refused.fix(), null);
		}
		catch (TfException failure) {
			// The code says whether the failure may pass, so it is kept if it does.
			throw new ModelLoadException(RetryPolicy.mayPass(failure) ? failure.code() : StatusCode.FAILED_PRECONDITION,
					"In " + file + ": " + failure.problem(),
					"Copy that file again, or record it again with this version.", null);
		}
	}

	private static ModelLoadException refusal(String problem, String fix) {
		return new ModelLoadException(StatusCode.FAILED_PRECONDITION, problem, fix, null);
	}

}
