package io.tensorflux.internal.model;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Supplier;

import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.SignatureDef;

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
import io.tensorflux.internal.json.JsonBody;

/** A SavedModel in its session, with a prepared call for each signature. */
public final class LoadedModel implements ModelVersion {

	/** Entries that Python stores among the signatures, but that are no functions. */
	private static final String HIDDEN_PREFIX = "__saved_model_";

	private final String name;

	private final long version;

	private final NativeSession session;

	private final SortedMap<String, Supplier<SignatureFunction>> functions = new TreeMap<>();

	private final List<SignatureFunction> callable = new ArrayList<>();

	private final SortedMap<String, SignatureDef> stored;

	private final CallListener listener;

	private LoadedModel(String name, long version, NativeSession.Loaded loaded, CallListener listener) {
		this.name = name;
		this.version = version;
		this.session = loaded.session();
		this.stored = new TreeMap<>(loaded.definition().getSignatureDefMap());
		this.listener = listener;
	}

	/** Loads the SavedModel that is exactly in that folder. */
	public static LoadedModel load(NativeRuntime runtime, CallListener listener, String name, Path folder) {
		return runtime.use(() -> {
			NativeSession.Loaded loaded = null;
			try {
				loaded = NativeSession.load(runtime, ModelFolders.absolute(ModelFolders.savedModel(folder)));
				Map<String, GraphBody> library = FunctionDefs.library(loaded.definition().getGraphDef());
				Completeness.check(folder, loaded.definition(), library);
				loaded.session().weigh(loaded.definition().getSerializedSize() + ModelFolders.weightBytes(folder));
				LoadedModel model = new LoadedModel(name, ModelFolders.version(folder).orElse(1), loaded, listener);
				model.prepare(runtime, loaded.definition().getGraphDef(), library);
				return model;
			}
			catch (RuntimeException | Error failure) {
				if (loaded != null) {
					loaded.session().retire();
				}
				if (failure instanceof TfException known && !(failure instanceof ModelLoadException)) {
					throw new ModelLoadException(
							known.code(), "The model '%s' did not load from %s: %s".formatted(name,
									ModelFolders.absolute(folder), known.problem().strip().replaceFirst("\\.?$", ".")),
							fix(known.problem()), known);
				}
				throw failure;
			}
		});
	}

	/** Returns the signatures as they are stored, Python's hidden ones too. */
	public SortedMap<String, SignatureDef> storedSignatures() {
		return this.stored;
	}

	/** Returns the signatures that can be called. */
	public List<SignatureFunction> callable() {
		return this.callable;
	}

	/** Refuses new calls. The last running one frees the model. */
	public void free() {
		this.session.retire();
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
			throw new UnknownNameException(
					"The model '%s' has no signature '%s'.".formatted(this.name, JsonBody.shorten(signature)),
					this.functions.keySet());
		}
		return function.get();
	}

	@Override
	public void close() {
		this.session.close();
		this.listener.retired(this.name, this.version);
	}

	@Override
	public String toString() {
		return "model '" + this.name + "' version " + this.version;
	}

	private void prepare(NativeRuntime runtime, GraphDef graph, Map<String, GraphBody> library) {
		ModelSession shared = new ModelSession(runtime, this.listener, this.session);
		this.stored.forEach((key, signature) -> {
			if (key.startsWith(HIDDEN_PREFIX)) {
				return;
			}
			Origin origin = new Origin(this.name, this.version, key);
			try {
				SignatureFunction function = SignatureFunction.of(shared, origin, signature, graph, library);
				this.functions.put(key, () -> function);
				this.callable.add(function);
			}
			catch (TfException refused) {
				this.functions.put(key, () -> {
					throw new UnsupportedSignatureException("The " + origin + " cannot be called. " + refused.problem(),
							refused.fix());
				});
			}
		});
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
