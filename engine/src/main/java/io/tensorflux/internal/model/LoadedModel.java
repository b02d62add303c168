package io.tensorflux.internal.model;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Supplier;

import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.SignatureDef;

import io.tensorflux.ClosedException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.TfException;
import io.tensorflux.UnknownNameException;
import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.graph.FunctionDefs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.ErrorText;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.ModelFolders;
import io.tensorflux.spi.SavedSignature;

/** A SavedModel in its session, with a prepared call for each signature. */
public final class LoadedModel implements LoadedVersion {

	/** Entries that Python stores among the signatures, but that are no functions. */
	private static final String HIDDEN_PREFIX = "__saved_model_";

	private final String name;

	private final long version;

	private final NativeSession session;

	private final SortedMap<String, Supplier<SignatureFunction>> functions = new TreeMap<>();

	private final List<SavedSignature> callable = new ArrayList<>();

	private final SortedMap<String, SignatureDef> stored;

	private final CallListener listener;

	private LoadedModel(String name, long version, NativeSession.Loaded loaded, CallListener listener) {
		this.name = name;
		this.version = version;
		this.session = loaded.session();
		this.stored = new TreeMap<>(loaded.definition().getSignatureDefMap());
		this.listener = listener;
	}

	/**
	 * Loads the SavedModel that is exactly in that folder. The timeout, unless it is
	 * zero, stops an initialiser that loops or waits.
	 */
	public static LoadedModel load(NativeRuntime runtime, String name, Path folder, Duration timeout) {
		try {
			return NativeSession.load(runtime, ModelFolders.absolute(ModelFolders.savedModel(folder)), timeout,
					loaded -> {
						Map<String, GraphBody> library = FunctionDefs.library(loaded.definition().getGraphDef());
						Completeness.check(folder, loaded.definition(), library);
						loaded.session()
							.weigh(loaded.definition().getSerializedSize() + ModelFolders.weightBytes(folder));
						LoadedModel model = new LoadedModel(name, ModelFolders.version(folder).orElse(1), loaded,
								runtime.owner().listener());
						model.prepare(runtime, loaded.definition().getGraphDef(), library);
						return model;
					});
		}
		catch (ModelLoadException | ClosedException explained) {
			throw explained;
		}
		catch (TfException failure) {
			throw new ModelLoadException(
					failure.code(), "The model '%s' did not load from %s: %s".formatted(name,
							ModelFolders.absolute(folder), failure.problem().strip().replaceFirst("\\.?$", ".")),
					fix(failure.problem()), failure);
		}
	}

	@Override
	public SortedMap<String, SignatureDef> storedSignatures() {
		return this.stored;
	}

	@Override
	public List<SavedSignature> callable() {
		return this.callable;
	}

	@Override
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
					"The model '%s' has no signature '%s'.".formatted(this.name, ErrorText.shorten(signature)),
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
		ModelSession shared = new ModelSession(runtime, this.session);
		this.stored.forEach((key, signature) -> {
			if (key.startsWith(HIDDEN_PREFIX)) {
				return;
			}
			FunctionId id = new FunctionId(this.name, this.version, key);
			try {
				SignatureFunction function = SignatureFunction.of(shared, id, signature, graph, library);
				this.functions.put(key, () -> function);
				this.callable.add(function);
			}
			catch (TfException refused) {
				this.functions.put(key, () -> {
					throw new UnsupportedSignatureException("The " + id + " cannot be called. " + refused.problem(),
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
