package io.tensorflux.internal.context;

import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

import org.jspecify.annotations.Nullable;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.ConfigProto;
import org.tensorflow.types.family.TType;

import io.tensorflux.ClosedException;
import io.tensorflux.DType;
import io.tensorflux.DatasetOperand;
import io.tensorflux.Device;
import io.tensorflux.DeviceOptions;
import io.tensorflux.FunctionBuilder;
import io.tensorflux.Initializer;
import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelVersion;
import io.tensorflux.SessionOptions;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfDataset;
import io.tensorflux.TfQueue;
import io.tensorflux.TfVariable;
import io.tensorflux.TracedFunction;
import io.tensorflux.TrainableModel;
import io.tensorflux.internal.call.CallListeners;
import io.tensorflux.internal.call.JavaFunction;
import io.tensorflux.internal.capi.ConfigProtos;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.capi.Undo;
import io.tensorflux.internal.function.DefaultFunctionBuilder;
import io.tensorflux.internal.function.DefaultTrainableModel;
import io.tensorflux.internal.function.FunctionDefinition;
import io.tensorflux.internal.function.FunctionRegistry;
import io.tensorflux.internal.function.PlainParameter;
import io.tensorflux.internal.importing.Importer;
import io.tensorflux.internal.model.LoadedModel;
import io.tensorflux.internal.model.ModelLoader;
import io.tensorflux.internal.model.SavedModelFile;
import io.tensorflux.internal.setup.ContextFactory;
import io.tensorflux.internal.state.DefaultQueue;
import io.tensorflux.internal.state.VariableStore;
import io.tensorflux.internal.store.Exporter;
import io.tensorflux.internal.support.HeldVersions;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.internal.support.VirtualThreads;
import io.tensorflux.internal.threads.BoundedThreads;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.ContextThreads;
import io.tensorflux.spi.DeclaredSignature;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.LoadOptions;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.spi.ManagedFunction;

/** Joins the runtime, models, functions and variables into one context. */
public final class DefaultContext implements ManagedContext {

	private static final FunctionDefinition READ_RECORDS = new FunctionDefinition("tfRecords",
			List.of(TensorSpec.of("file", DType.STRING)), List.of(new PlainParameter("compression", String.class)), "",
			false, (tf, in) -> DatasetOperand.tfRecords(tf, in.get(0), in.value("compression", String.class)));

	private final ContextFactory.Options options;

	private final ConfigProto config;

	private final CallListeners listeners = new CallListeners();

	private final Map<Class<?>, Object> attachments = new ConcurrentHashMap<>();

	private final BoundedThreads threads = new BoundedThreads(true);

	private volatile @Nullable NativeParts started;

	private boolean closed;

	/** A lazy context loads TensorFlow when that is first needed. */
	private DefaultContext(ContextFactory.Options options) {
		this.options = options;
		this.config = ConfigProtos.build(options.session(), options.devices(), options.customizers());
		this.started = options.lazy() ? null : Undo.onFailure(this.threads::close, this::start);
	}

	private NativeParts parts() {
		NativeParts parts = this.started;
		return (parts != null) ? parts : start();
	}

	private synchronized NativeParts start() {
		if (this.closed) {
			throw new ClosedException("The TfContext is closed.", "Make calls before it closes.");
		}
		if (this.started == null) {
			NativeRuntime runtime = VirtualThreads.offload(this.threads, () -> new NativeRuntime(this));
			FunctionRegistry functions = new FunctionRegistry(runtime, this.options);
			this.started = new NativeParts(runtime, functions, new VariableStore(runtime),
					functions.unlisted(READ_RECORDS));
		}
		return this.started;
	}

	/** Lets meters and the actuator look at a lazy context without starting it. */
	private Optional<NativeParts> ifStarted() {
		return Optional.ofNullable(this.started);
	}

	@Override
	public SortedMap<String, DeclaredSignature> readSignatures(Path location, LoadOptions options) {
		return SavedModelFile.readSignatures(location, options);
	}

	@Override
	public void addListener(CallListener listener) {
		this.listeners.add(listener);
	}

	@Override
	public CallListener listener() {
		return this.listeners;
	}

	@Override
	public TfDataset tfRecords(Path file) {
		return parts().recordReader()
			.bind(file.toString().endsWith(".gz") ? "GZIP" : "")
			.dataset(Tensor.scalar(file.toString()));
	}

	@Override
	public <T> T attachment(Class<T> type, Supplier<T> create) {
		return type.cast(this.attachments.computeIfAbsent(type, key -> create.get()));
	}

	@Override
	public ContextThreads threads() {
		return this.threads;
	}

	@Override
	public long liveObjects() {
		return ifStarted().map(started -> started.runtime().liveObjects()).orElse(0L);
	}

	@Override
	public long modelBytes() {
		return ifStarted().map(started -> started.runtime().modelBytes()).orElse(0L);
	}

	@Override
	public long residentBytes() {
		return ifStarted().map(started -> NativeRuntime.residentBytes()).orElse(0L);
	}

	@Override
	public ManagedFunction javaFunction(FunctionId id, DeclaredSignature signature, UnaryOperator<Tensors> body) {
		return new JavaFunction(this, id, signature, body);
	}

	@Override
	public void clearTraces(String function) {
		parts().functions().get(function).clearTraces();
	}

	@Override
	public LoadedVersion load(String name, Path location, LoadOptions options) {
		NativeRuntime runtime = parts().runtime();
		return VirtualThreads.offload(this.threads,
				() -> ModelLoader.load(runtime, name, location, options, Importer::apply));
	}

	@Override
	public ModelVersion load(Path location) {
		NativeRuntime runtime = parts().runtime();
		return VirtualThreads.offload(this.threads, () -> ModelLoader.loadLatest(runtime, location, Importer::apply));
	}

	@Override
	public TrainableModel loadTrainable(Path location) {
		Path folder = ModelFolders.latest(location);
		LoadedModel model = VirtualThreads.offload(this.threads, () -> LoadedModel.load(parts().runtime(),
				ModelFolders.modelName(folder), folder, LoadOptions.DEFAULTS, Importer::apply));
		return parts().runtime().use(() -> DefaultTrainableModel.of(model, parts().functions(), parts().variables()));
	}

	@Override
	public FunctionBuilder define(String name) {
		return new DefaultFunctionBuilder(parts().functions(), name);
	}

	@Override
	public List<TracedFunction> functions() {
		return ifStarted().map(started -> started.functions().list()).orElse(List.of());
	}

	@Override
	public TracedFunction function(String name) {
		return parts().functions().get(name);
	}

	@Override
	public boolean hasFunction(String name) {
		return parts().functions().has(name);
	}

	@Override
	public boolean removeFunction(String name) {
		return parts().functions().remove(name);
	}

	@Override
	public void reset() {
		parts().functions().clear();
		parts().variables().clear();
	}

	@Override
	public <T extends TType> TfVariable<T> variable(String name, Class<T> type, Initializer initializer,
			boolean trainable) {
		DType element = DType.find(type)
			.orElseThrow(() -> new InvalidInputException(
					"The variable '" + name + "' is declared as " + type.getSimpleName() + ".",
					"Use one type, such as TFloat32."));
		return parts().variables().declare(name, element, initializer, trainable);
	}

	@Override
	public List<TfVariable<?>> variables() {
		return ifStarted().map(started -> started.variables().list()).orElse(List.of());
	}

	@Override
	public TfQueue queue(String name, int capacity, TensorSpec... element) {
		return new DefaultQueue(parts().runtime(), name, capacity, List.of(element));
	}

	@Override
	public Path export(Path modelFolder, Map<String, ? extends TracedFunction> signatures) {
		return parts().runtime()
			.use(() -> HeldVersions.during(() -> Exporter.export(parts().runtime(), modelFolder, signatures)));
	}

	@Override
	public URI export(URI modelLocation, Map<String, ? extends TracedFunction> signatures) {
		return Exporter.publish(modelLocation, folder -> export(folder, signatures));
	}

	@Override
	public Tensors eager(Function<Ops, ? extends @Nullable Object> code) {
		return parts().functions().eager("", CallControl.NONE, code);
	}

	@Override
	public List<Device> devices() {
		return parts().runtime().devices();
	}

	@Override
	public SessionOptions sessionOptions() {
		return this.options.session();
	}

	@Override
	public DeviceOptions deviceOptions() {
		return this.options.devices();
	}

	@Override
	public ConfigProto config() {
		return this.config;
	}

	@Override
	public void close() {
		synchronized (this) {
			this.closed = true;
		}
		ifStarted().ifPresent(started -> started.runtime().close());
		this.threads.close();
	}

	/** The parts of a context that need TensorFlow's native library. */
	private record NativeParts(NativeRuntime runtime, FunctionRegistry functions, VariableStore variables,
			TracedFunction recordReader) {
	}

	/** Makes contexts for {@link TfContext.Builder}, which finds it as a service. */
	public static final class Factory implements ContextFactory {

		@Override
		public TfContext create(Options options) {
			return new DefaultContext(options);
		}

	}

}
