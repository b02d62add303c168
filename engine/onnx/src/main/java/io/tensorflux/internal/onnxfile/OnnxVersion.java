package io.tensorflux.internal.onnxfile;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.SignatureDef;

import io.tensorflux.Backend;
import io.tensorflux.FunctionSignature;
import io.tensorflux.StatusCode;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.UnknownNameException;
import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.capi.Undo;
import io.tensorflux.internal.model.OnnxLoader;
import io.tensorflux.internal.onnx.proto.OnnxGraph;
import io.tensorflux.internal.onnx.proto.OnnxModel;
import io.tensorflux.internal.onnx.proto.OnnxNode;
import io.tensorflux.internal.onnx.proto.OnnxValueInfo;
import io.tensorflux.internal.ort.OrtGraph;
import io.tensorflux.internal.ort.OrtGraphInfo;
import io.tensorflux.internal.ort.OrtLibrary;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.internal.support.NaNs;
import io.tensorflux.internal.support.SignatureDefs;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.OptimizeOptions;
import io.tensorflux.spi.Precision;
import io.tensorflux.spi.SavedSignature;

/** An ONNX model that is loaded. It has one signature, {@code serving_default}. */
public final class OnnxVersion implements LoadedVersion {

	/** Their weights are used many times for one row. */
	private static final Pattern REUSES_WEIGHTS = Pattern
		.compile(".*(Conv|LSTM|GRU|RNN|Attention|LayerNorm|Loop|Scan).*");

	/**
	 * A guess at how many pixels or steps a row has, for choosing the number of threads.
	 */
	private static final int TYPICAL_LENGTH = 64;

	/**
	 * It stays empty. It counts the model's calls, and is closed and freed as a
	 * SavedModel's is.
	 */
	final NativeSession session;

	final OrtGraph graph;

	final OnnxRowsPass rows;

	final List<String> guardMessages;

	final Set<String> opTypes;

	final boolean mayLoop;

	private final FunctionId id;

	private final Path folder;

	private final OnnxFunction function;

	private final Optional<String> weightWithNaN;

	private volatile @Nullable TfException unusable;

	volatile List<String> notes = notes(OptimizeOptions.DEFAULTS);

	private OnnxVersion(NativeSession session, FunctionId id, Path location) {
		this.session = session;
		this.id = id;
		OnnxFile file = file(location);
		// Samples beside a file of another name may be another model's.
		this.folder = (location.equals(file.path()) && location.endsWith(ModelFolders.ONNX_FILE))
				? location.resolveSibling("") : location;
		OnnxModel saved = file.read();
		long bytes = file.bytes(saved);
		OnnxModel model = file.withSmallData(saved);
		OnnxSignature signature = OnnxSignature.of(model.getGraph());
		this.weightWithNaN = OnnxWeights.firstWithNaN(model.getGraph(), file::holdsNaN);
		this.rows = new OnnxRowsPass(model, signature);
		GuardedGraph guarded = new GuardedGraph(signature.graph(), session.runtime().options().maxTensorSize());
		this.guardMessages = guarded.messages;
		this.opTypes = OnnxMessages.allNodes(signature.graph())
			.map(OnnxNode::getOpType)
			.collect(Collectors.toCollection(TreeSet::new));
		this.mayLoop = this.opTypes.contains("Loop") || guarded.messages.stream().anyMatch(GuardRules::limitsSize);
		OnnxModel runnable = forRuntime(model, guarded.graph);
		OrtGraphInfo info = new OrtGraphInfo(names(runnable.getGraph().getInputList()),
				names(runnable.getGraph().getOutputList()), work(bytes, signature.declared().inputs()), this.mayLoop);
		try {
			this.graph = open(file, runnable, info, bytes);
		}
		catch (TfException failure) {
			throw (failure.getClass() == TfException.class) ? OnnxErrors.ofLoad(failure, guarded.messages) : failure;
		}
		session.onFree(this.graph::close);
		session.weigh(bytes);
		this.function = new OnnxFunction(this, id, signature.refined(this.rows.declaredProof()));
	}

	@Override
	public boolean isOnnx() {
		return true;
	}

	@Override
	public String name() {
		return Objects.requireNonNull(this.id.model());
	}

	@Override
	public long version() {
		return this.id.version();
	}

	@Override
	public Path folder() {
		return this.folder;
	}

	@Override
	public List<String> signatureNames() {
		return List.of(DEFAULT_SIGNATURE);
	}

	@Override
	public SavedSignature function(String signature) {
		if (!signature.equals(DEFAULT_SIGNATURE)) {
			throw new UnknownNameException(
					"The model '%s' has no signature '%s'.".formatted(name(), ErrorText.shorten(signature)),
					signatureNames());
		}
		TfException reason = this.unusable;
		if (reason != null) {
			throw new UnsupportedSignatureException("The " + this.id + " cannot be called. " + reason.problem(),
					reason.fix());
		}
		return this.function;
	}

	@Override
	public SortedMap<String, SignatureDef> storedSignatures() {
		return new TreeMap<>(Map.of(DEFAULT_SIGNATURE, SignatureDefs.of(this.function.signature())));
	}

	@Override
	public List<SavedSignature> callable() {
		return (this.unusable == null) ? List.of(this.function) : List.of();
	}

	@Override
	public Map<String, TfException> unusable() {
		TfException reason = this.unusable;
		return (reason == null) ? Map.of() : Map.of(DEFAULT_SIGNATURE, reason);
	}

	@Override
	public void markUnusable(String signature, TfException reason) {
		this.unusable = reason;
	}

	@Override
	public void optimize(Map<String, List<Tensors>> samples, OptimizeOptions options) {
		this.notes = notes(options);
	}

	@Override
	public void checkWeights() {
		this.weightWithNaN.ifPresent(weight -> {
			throw NaNs.refusal(weight, DEFAULT_SIGNATURE);
		});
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
	public void close() {
		this.session.close();
		this.session.runtime().owner().listener().retired(name(), version());
	}

	@Override
	public String toString() {
		return "model '" + name() + "' version " + version();
	}

	/**
	 * The temporary folder may be full or read-only, and not every optimised graph can be
	 * saved.
	 */
	private OrtGraph open(OnnxFile file, OnnxModel model, OrtGraphInfo info, long bytes) {
		try {
			OrtGraph graph = OrtGraph.open(this.session.runtime(), temporary -> file.write(model, temporary), info);
			graph.closeSmallPool();
			return graph;
		}
		catch (TfException failure) {
			// The model is then on the heap three times.
			if (bytes > Math.min(Integer.MAX_VALUE / 2, Runtime.getRuntime().maxMemory() / 6)) {
				throw failure;
			}
			return OrtGraph.openInMemory(this.session.runtime(), file.whole(model), info);
		}
	}

	private long work(long bytes, List<TensorSpec> inputs) {
		long elements = inputs.stream()
			.filter(input -> input.shape().numDimensions() > 0)
			.mapToLong(input -> Arrays.stream(input.shape().tail().asArray())
				.reduce(1, (a, b) -> a * ((b < 0) ? TYPICAL_LENGTH : b)))
			.sum();
		boolean reuses = this.opTypes.stream().anyMatch(REUSES_WEIGHTS.asMatchPredicate());
		return Math.max(0, elements) + bytes / Float.BYTES * (reuses ? TYPICAL_LENGTH : 1);
	}

	/**
	 * Before IR version 4 each weight had to be an input, and our own ops need the
	 * standard opset.
	 */
	private static OnnxModel forRuntime(OnnxModel model, OnnxGraph guarded) {
		OnnxModel.Builder result = model.toBuilder()
			.setGraph(OnnxSignature.forRuntime(OnnxTexts.respell(guarded)))
			.setIrVersion(Math.max(4, model.getIrVersion()));
		if (model.getOpsetImportList().stream().noneMatch(opset -> OnnxMessages.isStandard(opset.getDomain()))) {
			result.addOpsetImportBuilder().setDomain("").setVersion(13);
		}
		return result.build();
	}

	private static List<String> notes(OptimizeOptions options) {
		List<String> notes = new ArrayList<>(List.of("it is an ONNX model, which ONNX Runtime optimises and runs"));
		if (options.precision() != Precision.FLOAT32) {
			notes.add("the precision " + options.precision()
					+ " needs a TensorFlow graph, so it runs as it was exported");
		}
		if (options.backend() == Backend.TENSORFLOW) {
			notes.add("the back end tensorflow needs a TensorFlow graph");
		}
		return List.copyOf(notes);
	}

	private static List<String> names(List<OnnxValueInfo> values) {
		return values.stream().map(OnnxValueInfo::getName).toList();
	}

	private static OnnxFile file(Path location) {
		return new OnnxFile(ModelFolders.onnxFile(location).orElseGet(() -> location.resolve(ModelFolders.ONNX_FILE)));
	}

	/** Loads ONNX models for the context, which finds it as a service. */
	public static final class Loader implements OnnxLoader {

		@Override
		public LoadedVersion load(NativeRuntime runtime, String name, long version, Path location) {
			OrtLibrary.whyUnavailable().ifPresent(reason -> {
				throw new TfException(StatusCode.FAILED_PRECONDITION,
						"It is an ONNX model, which needs ONNX Runtime, but " + reason + ".",
						"Depend on com.microsoft.onnxruntime:onnxruntime and a recent protobuf-java, with a java.io.tmpdir that allows writing and execution, or serve a SavedModel.");
			});
			NativeSession session = runtime.use(() -> NativeSession.create(runtime));
			return Undo.onFailure(session::retire, () -> session
				.use(() -> new OnnxVersion(session, new FunctionId(name, version, DEFAULT_SIGNATURE), location)));
		}

		@Override
		public FunctionSignature readSignature(Path location) {
			OnnxFile file = file(location);
			OnnxModel model = file.withSmallData(file.read());
			OnnxSignature signature = OnnxSignature.of(model.getGraph());
			return signature.refined(new OnnxRowsPass(model, signature).declaredProof());
		}

	}

}
