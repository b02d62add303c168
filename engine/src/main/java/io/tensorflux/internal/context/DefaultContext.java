package io.tensorflux.internal.context;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

import org.jspecify.annotations.Nullable;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.ConfigProto;
import org.tensorflow.types.family.TType;

import io.tensorflux.ConfigCustomizer;
import io.tensorflux.ConfigurationException;
import io.tensorflux.DType;
import io.tensorflux.DatasetOperand;
import io.tensorflux.Device;
import io.tensorflux.DeviceOptions;
import io.tensorflux.FunctionBuilder;
import io.tensorflux.FunctionSignature;
import io.tensorflux.Initializer;
import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelVersion;
import io.tensorflux.SessionOptions;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfDataset;
import io.tensorflux.TfQueue;
import io.tensorflux.TfVariable;
import io.tensorflux.TracedFunction;
import io.tensorflux.TrainableModel;
import io.tensorflux.internal.call.CallListeners;
import io.tensorflux.internal.call.JavaFunction;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.function.DefaultFunctionBuilder;
import io.tensorflux.internal.function.Definition;
import io.tensorflux.internal.function.FunctionRegistry;
import io.tensorflux.internal.function.PlainParameter;
import io.tensorflux.internal.model.DefaultTrainableModel;
import io.tensorflux.internal.model.LoadedModel;
import io.tensorflux.internal.state.DefaultQueue;
import io.tensorflux.internal.state.Variables;
import io.tensorflux.internal.store.Exporter;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.HeldVersions;
import io.tensorflux.spi.LoadOptions;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.ModelFolders;
import io.tensorflux.spi.OptimizeOptions;

/** The context. The other modules see it as a {@link ManagedContext}. */
public final class DefaultContext implements ManagedContext {

	private final NativeRuntime runtime;

	private final DeviceOptions deviceOptions;

	private final CallListeners listeners = new CallListeners();

	private final Map<Class<?>, Object> attachments = new ConcurrentHashMap<>();

	private final FunctionRegistry functions;

	private final Variables variables;

	private final TracedFunction recordReader;

	public DefaultContext(SessionOptions session, DeviceOptions devices, List<ConfigCustomizer> customizers,
			boolean runEagerly, int maxTraces) {
		this.deviceOptions = devices;
		this.runtime = new NativeRuntime(Configs.build(session, devices, customizers), session, this);
		try {
			Configs.requiredDevices(devices).forEach(this.runtime::requireDevice);
		}
		catch (ConfigurationException absent) {
			this.runtime.close();
			throw absent;
		}
		String device = devices.defaultDevice().map(this.runtime::requireDevice).orElse("");
		this.functions = new FunctionRegistry(this.runtime, this.listeners, device, runEagerly, maxTraces);
		this.variables = new Variables(this.runtime, device);
		this.recordReader = this.functions.unlisted(new Definition("tfRecords",
				List.of(TensorSpec.of("file", DType.STRING)), List.of(new PlainParameter("compression", String.class)),
				"", false, (tf, in) -> DatasetOperand.tfRecords(tf, in.get(0), in.value("compression", String.class))));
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
		return this.recordReader.bind(file.toString().endsWith(".gz") ? "GZIP" : "")
			.dataset(Tensor.scalar(file.toString()));
	}

	@Override
	public <T> T attachment(Class<T> type, Supplier<T> create) {
		return type.cast(this.attachments.computeIfAbsent(type, key -> create.get()));
	}

	@Override
	public long liveObjects() {
		return this.runtime.liveObjects();
	}

	@Override
	public long modelBytes() {
		return this.runtime.modelBytes();
	}

	@Override
	public long residentBytes() {
		return NativeRuntime.residentBytes();
	}

	@Override
	public ManagedFunction javaFunction(FunctionId id, FunctionSignature signature, UnaryOperator<Tensors> body) {
		return new JavaFunction(this.runtime, id, signature, body);
	}

	@Override
	public void clearTraces(String function) {
		this.functions.get(function).clearTraces();
	}

	public FunctionRegistry registry() {
		return this.functions;
	}

	@Override
	public LoadedVersion load(String name, Path location, LoadOptions options) {
		return LoadedModel.load(this.runtime, name, location, options);
	}

	@Override
	public ModelVersion load(Path location) {
		Path folder = ModelFolders.latest(location);
		LoadedVersion model = load(ModelFolders.modelName(folder), folder, LoadOptions.DEFAULTS);
		try {
			model.optimize(Map.of(), OptimizeOptions.DEFAULTS);
			return model;
		}
		catch (RuntimeException | Error failure) {
			model.free();
			throw failure;
		}
	}

	@Override
	public TrainableModel loadTrainable(Path location) {
		Path folder = ModelFolders.latest(location);
		LoadedModel model = LoadedModel.load(this.runtime, ModelFolders.modelName(folder), folder,
				LoadOptions.DEFAULTS);
		return this.runtime.use(() -> DefaultTrainableModel.of(model, this.functions, this.variables));
	}

	@Override
	public FunctionBuilder define(String name) {
		return new DefaultFunctionBuilder(this.functions, name);
	}

	@Override
	public List<TracedFunction> functions() {
		return this.functions.list();
	}

	@Override
	public TracedFunction function(String name) {
		return this.functions.get(name);
	}

	@Override
	public boolean hasFunction(String name) {
		return this.functions.has(name);
	}

	@Override
	public boolean removeFunction(String name) {
		return this.functions.remove(name);
	}

	@Override
	public void reset() {
		this.functions.clear();
		this.variables.clear();
	}

	@Override
	public <T extends TType> TfVariable<T> variable(String name, Class<T> type, Initializer initializer,
			boolean trainable) {
		DType element = DType.find(type)
			.orElseThrow(() -> new InvalidInputException(
					"The variable '" + name + "' is declared as " + type.getSimpleName() + ".",
					"Use one type, such as TFloat32."));
		return this.variables.declare(name, element, initializer, trainable);
	}

	@Override
	public List<TfVariable<?>> variables() {
		return this.variables.list();
	}

	@Override
	public TfQueue queue(String name, int capacity, TensorSpec... element) {
		return new DefaultQueue(this.runtime, name, capacity, List.of(element));
	}

	@Override
	public Path export(Path modelFolder, Map<String, ? extends TracedFunction> signatures) {
		return this.runtime
			.use(() -> HeldVersions.during(() -> Exporter.export(this.runtime, modelFolder, signatures)));
	}

	@Override
	public Tensors eager(Function<Ops, ? extends @Nullable Object> code) {
		return this.functions.eager("", CallControl.NONE, code);
	}

	@Override
	public List<Device> devices() {
		return this.runtime.devices();
	}

	@Override
	public SessionOptions sessionOptions() {
		return this.runtime.options();
	}

	@Override
	public DeviceOptions deviceOptions() {
		return this.deviceOptions;
	}

	@Override
	public ConfigProto config() {
		return this.runtime.config();
	}

	@Override
	public void close() {
		this.runtime.close();
	}

}
