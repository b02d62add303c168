package io.tensorflux.internal.store;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;

import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.graph.Effects;
import io.tensorflux.internal.importing.Importer;
import io.tensorflux.internal.model.LoadedModel;
import io.tensorflux.internal.support.MadeUpInputs;
import io.tensorflux.internal.support.ModelFaults;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.LoadOptions;
import io.tensorflux.spi.SavedSignature;

/**
 * Loads an export before it is published, and calls each signature once. Tracing checks
 * types and shapes only, so a function may be traced that no kernel will ever run.
 */
final class ExportCheck {

	private static final Duration TIMEOUT = Duration.ofSeconds(2);

	/** What these ops change belongs to the loaded copy, which is thrown away. */
	private static final Pattern CHANGES_ONLY_THE_COPY = Pattern.compile(
			"Assign.*VariableOp|Resource.*|LookupTable.*|Random(Uniform.*|StandardNormal|Shuffle)|TruncatedNormal|Multinomial");

	private ExportCheck() {
	}

	/** Throws if a signature of the SavedModel in that folder can never answer. */
	static void run(NativeRuntime runtime, Path folder) {
		LoadedModel model;
		try {
			model = LoadedModel.load(runtime, "export", folder, LoadOptions.DEFAULTS, Importer::apply);
		}
		catch (ModelLoadException failure) {
			TfException reason = (failure.getCause() instanceof TfException cause) ? cause : failure;
			throw new TfException(reason.code(), "The export was not written. " + reason.problem(), reason.fix(),
					failure);
		}
		try {
			model.unusable().forEach((signature, reason) -> {
				throw refusal("Its signature '" + signature + "' can never answer. " + reason.problem(), reason.fix());
			});
			model.callable().stream().filter(ExportCheck::leavesNoTrace).forEach(ExportCheck::call);
		}
		finally {
			model.free();
		}
	}

	/** Tells whether a call is harmless. One that writes a file must not run unasked. */
	private static boolean leavesNoTrace(SavedSignature signature) {
		return signature.opTypes()
			.stream()
			.allMatch(op -> CHANGES_ONLY_THE_COPY.matcher(op).matches() || !Effects.writesState(op));
	}

	/** The inputs are made up, so only failures that no input could avoid count. */
	private static void call(SavedSignature signature) {
		try {
			signature.run(List.of(MadeUpInputs.of(signature)), false, CallControl.within(TIMEOUT));
		}
		catch (TfException failure) {
			if (ModelFaults.isModelsOwn(failure) || failure.code() == StatusCode.UNIMPLEMENTED) {
				throw refusal(failure.problem(),
						"Write that step with ops, types and layouts that this machine can run.");
			}
		}
	}

	private static TfException refusal(String problem, String fix) {
		return new UnsupportedSignatureException("The export was not written. " + problem, fix);
	}

}
