package io.tensorflux.internal.model;

import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.SignatureDef;

import io.tensorflux.Device;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.UnknownNameException;
import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.internal.bounds.BoundsPass;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.capi.Undo;
import io.tensorflux.internal.graph.OpPlace;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.optimize.RewriteBudget;
import io.tensorflux.internal.session.SessionGraph;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.LoadOptions;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.OptimizeOptions;
import io.tensorflux.spi.SavedSignature;

/** A SavedModel in its session, with a prepared call for each signature. */
public final class LoadedModel implements LoadedVersion {

	final NativeSession session;

	final ModelParts parts;

	final ModelVocabularies vocabularies = new ModelVocabularies(this);

	final ChangingState state = new ChangingState();

	final ImportableSignature.OpsImporter importer;

	/** The passes see each signature without these writes, which no answer shows. */
	final Set<OpPlace> unreadWrites;

	/**
	 * If positive, the session's graph has no checks, and takes only calls this small.
	 */
	final int safeSize;

	private final String name;

	private final long version;

	private final Path folder;

	private final Map<String, SignatureFunction> functions = new ConcurrentSkipListMap<>();

	private final Map<String, TfException> unusable = new ConcurrentSkipListMap<>();

	private final SortedMap<String, SignatureDef> stored;

	private final ModelAssets assets;

	private final WeightScan weights;

	private @Nullable Set<String> writtenState;

	private LoadedModel(String name, long version, Path folder, NativeSession session, MetaGraphDef definition,
			ServingGraph graph, ModelAssets assets, ImportableSignature.OpsImporter importer, int safeSize) {
		this.safeSize = safeSize;
		this.name = name;
		this.version = version;
		this.folder = folder;
		this.session = session;
		this.stored = new TreeMap<>(definition.getSignatureDefMap());
		long bytes = definition.getSerializedSize() + ModelFolders.weightBytes(folder);
		session.weigh(bytes);
		this.parts = new ModelParts(session, folder, new RewriteBudget(bytes));
		session.onFree(this.parts::close);
		this.unreadWrites = graph.unreadWrites;
		this.importer = importer;
		this.assets = assets;
		this.weights = new WeightScan(session, graph);
		this.unusable.putAll(graph.unusable);
		graph.runnable.forEach((key, signature) -> {
			try {
				SignatureBindings bindings = SignatureBindings.of(signature,
						Objects.requireNonNull(graph.targets.get(key)), graph.optionalInputs(signature),
						session::typeOf);
				this.functions.put(key, SignatureFunction.of(this, new FunctionId(name, version, key), bindings,
						graph.graph, graph.library));
			}
			catch (TfException refused) {
				this.unusable.put(key, refused);
			}
		});
		this.functions.values()
			.stream()
			.filter(function -> function.stateWriter().isPresent())
			.forEach(function -> this.state
				.remember(SignatureFunction.read(this, function.bindings, graph.graph, graph.library), this.parts));
	}

	/** Loads the SavedModel that is exactly in that folder or archive. */
	public static LoadedModel load(NativeRuntime runtime, String name, Path location, LoadOptions options,
			ImportableSignature.OpsImporter importer) {
		return ModelLoader.unpacked(name, location, options, (version, folder) -> {
			if (ModelFolders.onnxFile(folder).isPresent()) {
				throw new TfException(StatusCode.INVALID_ARGUMENT,
						"It is an ONNX model, and training needs a TensorFlow graph.",
						"Train it in the framework that exported it, or load it just for calls.");
			}
			return open(runtime, name, version, folder, options, importer);
		});
	}

	/** Reads the graph, checks and trims it, and only then hands it to TensorFlow. */
	static LoadedModel open(NativeRuntime runtime, String name, long version, Path location, LoadOptions options,
			ImportableSignature.OpsImporter importer) {
		Path folder = ModelFolders.savedModel(location);
		Set<String> deviceTypes = runtime.devices().stream().map(Device::type).collect(Collectors.toSet());
		MetaGraphDef definition = SavedModelFile.read(folder, options.tags());
		Initialisation initialisation = Initialisation.of(definition, folder);
		ServingGraph graph = new ServingGraph(definition, initialisation, deviceTypes);
		if (graph.runnable.isEmpty() && !graph.unusable.isEmpty()) {
			String signature = graph.unusable.containsKey(DEFAULT_SIGNATURE) ? DEFAULT_SIGNATURE
					: graph.unusable.keySet().iterator().next();
			TfException reason = Objects.requireNonNull(graph.unusable.get(signature));
			throw new TfException(reason.code(),
					"Its signature '" + signature + "' can never answer. " + reason.problem(), reason.fix());
		}
		ModelAssets assets = new ModelAssets(definition, folder, initialisation, graph);
		BoundsPass bounds = SessionGraph.boundsOf(runtime);
		Program called = graph.called();
		int safeSize = bounds.safeSize(called);
		NativeSession session = runtime.use(() -> NativeSession.create(runtime));
		return Undo.onFailure(session::retire, () -> {
			session.importGraph((safeSize > 0) ? graph.graph : bounds.apply(graph.graph, called), "", Map.of());
			initialisation.run(session, graph.discards, options.timeout());
			return runtime.use(() -> new LoadedModel(name, version, folder, session, definition, graph, assets,
					importer, safeSize));
		});
	}

	@Override
	public Path folder() {
		return this.folder;
	}

	@Override
	public Map<String, TfException> unusable() {
		return Collections.unmodifiableMap(this.unusable);
	}

	@Override
	public void markUnusable(String signature, TfException reason) {
		this.unusable.put(signature, reason);
		this.functions.remove(signature);
	}

	@Override
	public SortedMap<String, SignatureDef> storedSignatures() {
		return this.stored;
	}

	@Override
	public List<SavedSignature> callable() {
		return List.copyOf(this.functions.values());
	}

	@Override
	public void optimize(Map<String, List<Tensors>> samples, OptimizeOptions options) {
		use(() -> {
			new ModelOptimizer(this, samples, options).optimize(this.functions.values());
			return this;
		});
	}

	@Override
	public void checkWeights() {
		this.weights.requireNoNaN(this);
	}

	@Override
	public void checkAssetsAgainst(LoadedVersion earlier) {
		if (earlier instanceof LoadedModel other) {
			this.assets.requireWhole(other.assets, other.version,
					entries -> this.weights.hasShrunkSince(other.weights, entries));
		}
	}

	@Override
	public void onFree(Runnable cleanUp) {
		this.session.onFree(cleanUp);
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
		return Stream.concat(this.functions.keySet().stream(), this.unusable.keySet().stream()).sorted().toList();
	}

	@Override
	public SignatureFunction function(String signature) {
		SignatureFunction function = this.functions.get(signature);
		if (function != null) {
			return function;
		}
		TfException reason = this.unusable.get(signature);
		throw (reason != null)
				? new UnsupportedSignatureException("The " + new FunctionId(this.name, this.version, signature)
						+ " cannot be called. " + reason.problem(), reason.fix())
				: new UnknownNameException(
						"The model '%s' has no signature '%s'.".formatted(this.name, ErrorText.shorten(signature)),
						signatureNames());
	}

	@Override
	public void close() {
		this.session.close();
		this.session.runtime().owner().listener().retired(this.name, this.version);
	}

	@Override
	public String toString() {
		return "model '" + this.name + "' version " + this.version;
	}

	/** Reads the graph back from the session, without the checks of its bounds. */
	GraphDef graphDef() {
		return BoundsPass.undo(this.session.graphDef());
	}

	/** Runs work during which neither the runtime nor the model is freed. */
	<T> T use(Supplier<T> work) {
		return this.session.runtime().use(() -> this.session.use(work));
	}

	/** Returns the keys of the state that any of its signatures may change. */
	synchronized Set<String> writtenState() {
		if (this.writtenState == null) {
			this.writtenState = this.functions.values()
				.stream()
				.filter(function -> function.stateWriter().isPresent())
				.flatMap(function -> ImportableProgram.of(function.program()).state().stream())
				.filter(ImportableProgram.State::written)
				.map(ImportableProgram.State::key)
				.collect(Collectors.toSet());
		}
		return this.writtenState;
	}

}
