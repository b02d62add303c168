package io.tensorflux.internal.admission;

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
import io.tensorflux.internal.call.Closeness;
import io.tensorflux.internal.context.DefaultContext;
import io.tensorflux.internal.model.LoadedModel;
import io.tensorflux.internal.model.SignatureFunction;

/** Checks a loaded version against its samples, and warms it up. */
public final class Admission {

	/** The code of a refusal for answers that differ from the samples'. */
	public static final StatusCode WRONG_ANSWERS = StatusCode.DATA_LOSS;

	/**
	 * A recorded request may take this long, so that one endless loop stops no other
	 * model.
	 */
	private static final Duration RECORDED_TIMEOUT = Duration.ofMinutes(1);

	private static final Duration MADE_UP_TIMEOUT = Duration.ofSeconds(10);

	/** The first call optimises the graph, and the next ones show what a call costs. */
	private static final int WARM_CALLS = 3;

	/** Failures that no input could have avoided. */
	private static final Pattern BROKEN = Pattern.compile(
			"No OpKernel was registered|No registered '.*' OpKernel|Op type not registered|Could not find variable|uninitialized value|Table not initialized|Cannot assign a device");

	private final DefaultContext context;

	private final List<SampleListener> listeners;

	public Admission(DefaultContext context, List<SampleListener> listeners) {
		this.context = context;
		this.listeners = List.copyOf(listeners);
	}

	/** Returns what the version passed, or throws why it must not take traffic. */
	public String examine(LoadedModel model, Path folder, AdmissionOptions options) {
		List<SignatureFunction> functions = model.callable();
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
		long madeUp = functions.stream().filter(Admission::warmsOnMadeUpInputs).count();
		return "samples reproduced: %s; warm-up requests run: %s; signatures warmed on made-up inputs: %s of %s"
			.formatted(samples, replayed, madeUp, functions.size());
	}

	private int reproduce(LoadedModel model, Path file, double tolerance) {
		List<Samples.Sample> samples = Samples.read(file, signature -> model.function(signature).signature());
		for (Samples.Sample sample : samples) {
			Tensors actual = run(model.function(sample.signature()), sample.inputs());
			for (String name : sample.outputs().names()) {
				Optional<String> difference = Closeness.difference(sample.outputs().get(name), actual.get(name),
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

	private int replay(LoadedModel model, Path file) {
		try (Stream<Tensors> records = this.context.tfRecords(file).stream()) {
			return WarmupRequests.replay(records.map(record -> record.single().toByteStrings()[0]).iterator(),
					(signature, inputs) -> model.function(signature).callWithin(inputs, RECORDED_TIMEOUT));
		}
	}

	/**
	 * Only samples become examples: warm-up requests are often recorded from live
	 * traffic.
	 */
	private Tensors run(SignatureFunction function, Tensors inputs) {
		Tensors outputs = function.callWithin(inputs, RECORDED_TIMEOUT);
		if (function.workingInputs().isEmpty()) {
			function.worksOn(inputs);
			this.listeners.forEach(listener -> listener.answered(function, inputs));
		}
		return outputs;
	}

	private static boolean warmsOnMadeUpInputs(SignatureFunction function) {
		if (function.stateWriter().isPresent()) {
			return false;
		}
		try {
			Tensors inputs = MadeUpInputs.of(function);
			for (int call = 0; call < WARM_CALLS; call++) {
				function.callWithin(inputs, MADE_UP_TIMEOUT);
			}
			function.worksOn(inputs);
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
			throw refusal("In " + file + ": " + failure.problem(),
					"Copy that file again, or record it again with this version.");
		}
	}

	private static ModelLoadException refusal(String problem, String fix) {
		return new ModelLoadException(StatusCode.FAILED_PRECONDITION, problem, fix, null);
	}

}
