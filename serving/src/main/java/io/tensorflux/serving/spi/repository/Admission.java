package io.tensorflux.serving.spi.repository;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.IntSupplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.serving.internal.compare.TensorComparison;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.MadeUpInputs;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.spi.SavedSignature;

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

	/** Failures that no input could have avoided. */
	private static final Pattern BROKEN = Pattern.compile(
			"No OpKernel was registered|No registered '.*' OpKernel|Op type not registered|Could not find variable|uninitialized value|Table not initialized|Cannot assign a device");

	private final ManagedContext context;

	private final Invoker invoker;

	Admission(ManagedContext context) {
		this.context = context;
		this.invoker = Invoker.of(context);
	}

	/** Returns what the version passed, or throws why it must not take traffic. */
	String examine(LoadedVersion model, Path folder, AdmissionOptions options) {
		List<SavedSignature> functions = model.callable();
		if (functions.isEmpty()) {
			throw refusal("It has no signature that can be called.",
					"Export it with a signature of dense tensors, as model.export() does.");
		}
		int samples = 0;
		for (Path file : Samples.files(folder)) {
			String name = String.valueOf(folder.relativize(file));
			samples += recorded(name, () -> reproduce(model, file, options.tolerance()));
		}
		if (samples == 0 && options.requireSamples()) {
			throw refusal("It has no samples, and they are required.",
					"Record requests and answers as assets.extra/samples.json.");
		}
		Path requests = folder.resolve(WarmupRequests.FILE);
		int replayed = Files.exists(requests) ? recorded(WarmupRequests.FILE, () -> replay(model, requests)) : 0;
		long madeUp = functions.stream().filter(this::warmsOnMadeUpInputs).count();
		return "samples reproduced: %s; warm-up requests run: %s; signatures warmed on made-up inputs: %s of %s"
			.formatted(samples, replayed, madeUp, functions.size());
	}

	private int reproduce(LoadedVersion model, Path file, double tolerance) {
		List<Samples.Sample> samples = Samples.read(file, signature -> model.function(signature).signature());
		for (Samples.Sample sample : samples) {
			Tensors actual = run(model.function(sample.signature()), sample.inputs());
			for (String name : sample.outputs().names()) {
				Optional<String> difference = TensorComparison.difference(sample.outputs().get(name), actual.get(name),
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

	private int replay(LoadedVersion model, Path file) {
		try (Stream<Tensors> records = this.context.tfRecords(file).stream()) {
			return WarmupRequests.replay(records.map(record -> record.single().toByteStrings()[0]).iterator(),
					(signature, inputs) -> call(model.function(signature), inputs, RECORDED_TIMEOUT));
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
			served.probeBatching(inputs, RECORDED_TIMEOUT);
		}
		return outputs;
	}

	private static Tensors call(SavedSignature function, Tensors inputs, Duration timeout) {
		return function.run(List.of(inputs), false, CallControl.within(timeout));
	}

	private boolean warmsOnMadeUpInputs(SavedSignature function) {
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
			if (BROKEN.matcher(rejected.problem()).find()) {
				throw refusal(rejected.problem(),
						"Export it again with all its variables and tables tracked, and with no op that needs Python or another device.");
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
