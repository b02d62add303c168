package io.tensorflux.internal.model;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Supplier;

import org.tensorflow.proto.MetaGraphDef;

import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfException;
import io.tensorflux.UnknownNameException;
import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.internal.call.CallListener;
import io.tensorflux.internal.call.Origin;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.graph.FunctionDefs;
import io.tensorflux.internal.graph.GraphBody;

/** A SavedModel in its session, with a prepared call for each signature. */
public final class LoadedModel implements ModelVersion {

	/** Entries that Python stores among the signatures, but that are no functions. */
	private static final String HIDDEN_PREFIX = "__saved_model_";

	private final String name;

	private final long version;

	private final NativeSession session;

	private final SortedMap<String, Supplier<SignatureFunction>> functions = new TreeMap<>();

	private LoadedModel(String name, long version, NativeSession session) {
		this.name = name;
		this.version = version;
		this.session = session;
	}

	/** Loads the SavedModel that is exactly in that folder. */
	public static LoadedModel load(NativeRuntime runtime, CallListener listener, String name, Path folder) {
		return runtime.use(() -> {
			NativeSession.Loaded loaded = open(runtime, name, folder);
			LoadedModel model = new LoadedModel(name, ModelFolders.version(folder).orElse(1), loaded.session());
			try {
				model.prepare(runtime, listener, loaded.definition());
				return model;
			}
			catch (RuntimeException | Error failure) {
				loaded.session().retire();
				throw failure;
			}
		});
	}

	@Override
	public String name() {
		return this.name;
	}

	@Override
	public long version() {
		return this.version;
	}

	@Override
	public List<String> signatureNames() {
		return List.copyOf(this.functions.keySet());
	}

	@Override
	public SignatureFunction function(String signature) {
		Supplier<SignatureFunction> function = this.functions.get(signature);
		if (function == null) {
			throw new UnknownNameException("The model '%s' has no signature '%s'.".formatted(this.name, signature),
					this.functions.keySet());
		}
		return function.get();
	}

	@Override
	public void close() {
		this.session.close();
	}

	@Override
	public String toString() {
		return "model '" + this.name + "' version " + this.version;
	}

	private void prepare(NativeRuntime runtime, CallListener listener, MetaGraphDef definition) {
		ModelSession shared = new ModelSession(runtime, listener, this.session);
		Map<String, GraphBody> library = FunctionDefs.library(definition.getGraphDef());
		definition.getSignatureDefMap().forEach((key, signature) -> {
			if (key.startsWith(HIDDEN_PREFIX)) {
				return;
			}
			Origin origin = new Origin(this.name, this.version, key);
			try {
				SignatureFunction function = SignatureFunction.of(shared, origin, signature, definition.getGraphDef(),
						library);
				this.functions.put(key, () -> function);
			}
			catch (TfException refused) {
				this.functions.put(key, () -> {
					throw new UnsupportedSignatureException("The " + origin + " cannot be called. " + refused.problem(),
							refused.fix());
				});
			}
		});
	}

	private static NativeSession.Loaded open(NativeRuntime runtime, String name, Path folder) {
		try {
			return NativeSession.load(runtime, folder);
		}
		catch (TfException failure) {
			throw new ModelLoadException(failure.code(),
					"The model '%s' did not load from %s: %s".formatted(name, folder, failure.problem()),
					fix(failure.problem()), failure);
		}
	}

	private static String fix(String message) {
		if (message.contains("Op type not registered")) {
			return "Add the library that defines the op to tensorflux.session.op-libraries, or export the model without it.";
		}
		if (message.contains("Cannot assign a device")) {
			return "Turn on tensorflux.devices.soft-placement, or provide the device that the model names.";
		}
		return "Check that the whole folder was copied, and that it was exported for serving.";
	}

}
