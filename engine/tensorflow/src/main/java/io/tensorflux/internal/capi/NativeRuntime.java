package io.tensorflux.internal.capi;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import java.util.stream.IntStream;

import org.bytedeco.javacpp.Pointer;
import org.jspecify.annotations.Nullable;
import org.tensorflow.internal.c_api.TFE_Context;
import org.tensorflow.internal.c_api.TFE_ContextOptions;
import org.tensorflow.internal.c_api.TF_DeviceList;
import org.tensorflow.proto.ConfigProto;
import org.tensorflow.proto.FunctionDef;

import io.tensorflux.ClosedException;
import io.tensorflux.ConfigurationException;
import io.tensorflux.Device;
import io.tensorflux.SessionOptions;
import io.tensorflux.TfException;
import io.tensorflux.internal.setup.DeviceNames;
import io.tensorflux.internal.support.Gate;
import io.tensorflux.internal.support.VirtualThreads;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.ManagedContext;

import static org.tensorflow.internal.c_api.global.tensorflow.TFE_ContextAddFunctionDef;
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_ContextListDevices;
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_ContextOptionsSetConfig;
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_ContextRemoveFunction;
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_DeleteContext;
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_DeleteContextOptions;
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_NewContext;
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_NewContextOptions;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_DeleteDeviceList;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_DeviceListCount;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_DeviceListMemoryBytes;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_DeviceListName;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_DeviceListType;

/**
 * One eager context, and everything native that lives no longer than it.
 * <p>
 * Whoever uses any class of this package does so between {@link #enter()} and
 * {@link #exit()}. Closing refuses new entries; the last to leave frees the sessions, the
 * kept handles and the context.
 */
public final class NativeRuntime {

	/**
	 * How many eager calls with loops may run at once. Each can hold a thread for good,
	 * so the pool gets this many more.
	 */
	private static final int LOOPING_CALLS = 32;

	public static final int CORES = Runtime.getRuntime().availableProcessors();

	/** The threads of the sessions' pool that the loops of one model leave to others. */
	private static final int THREADS_FOR_OTHER_MODELS = 4;

	private static final int FRAME_CAPACITY = 64;

	private static final int POOLED_FRAMES = 64;

	final TFE_Context context;

	final Semaphore loopPermits = new Semaphore(LOOPING_CALLS, true);

	/**
	 * Limits the heavy calls that run on their callers' threads. More than one for each
	 * core would gain nothing, and each would hold its own activations.
	 */
	final Semaphore heavyPermits = new Semaphore(CORES);

	public final CoreBudget cores = new CoreBudget(CORES);

	/**
	 * Limits the loops of all models together, so that one thread of the sessions' pool
	 * stays free for other graphs and for stopping a loop.
	 */
	final Semaphore sessionLoopPermits;

	/** How many calls with loops one session may run at once. */
	final int loopsPerSession;

	final Watchdog watchdog;

	/** Each type of op has one, since an eager op is made anew for each run. */
	final Map<String, VirtualCallers> virtualCallersOfOps = new ConcurrentHashMap<>();

	final Set<NativeSession> sessions = ConcurrentHashMap.newKeySet();

	/** Counts sessions, handles and functions, but not the tensors within one call. */
	public final LongAdder liveObjects = new LongAdder();

	final LongAdder modelBytes = new LongAdder();

	private final Set<EagerHandle> kept = ConcurrentHashMap.newKeySet();

	private final Set<String> functions = ConcurrentHashMap.newKeySet();

	private final Queue<CallFrame> frames = new ArrayBlockingQueue<>(POOLED_FRAMES);

	private final Gate gate = new Gate(this::free);

	private final SpareTime spareTime;

	public final NativeCleaner cleaner;

	public final HeapTrimmer trimmer;

	private final Future<?> trimming;

	private final ManagedContext owner;

	private final SessionOptions options;

	private final List<Device> devices;

	public NativeRuntime(ManagedContext owner) {
		ConfigProto config = owner.config();
		this.options = owner.sessionOptions();
		NativeLibrary.load(this.options.oneDnn());
		this.options.opLibraries().forEach(NativeLibrary::loadOps);
		this.owner = owner;
		this.watchdog = new Watchdog(owner.threads());
		this.spareTime = new SpareTime(owner.threads(), this.gate::isIdle);
		this.cleaner = new NativeCleaner(owner.threads());
		this.trimmer = new HeapTrimmer(this.gate::isIdle);
		int threads = poolThreads(config);
		this.sessionLoopPermits = new Semaphore(Math.max(1, threads - 1), true);
		this.loopsPerSession = Math.min(threads - Math.min(threads / 2, THREADS_FOR_OTHER_MODELS),
				CORES + THREADS_FOR_OTHER_MODELS);
		TFE_ContextOptions contextOptions = TFE_NewContextOptions();
		ConfigProto eager = config.toBuilder()
			.setInterOpParallelismThreads(Math.max(1, config.getInterOpParallelismThreads()) + LOOPING_CALLS)
			.build();
		try (NativeStatus status = new NativeStatus(); NativeBytes bytes = new NativeBytes(eager)) {
			TFE_ContextOptionsSetConfig(contextOptions, bytes.pointer, bytes.length, status.pointer);
			status.check();
			this.context = status.check(TFE_NewContext(contextOptions, status.pointer));
			this.devices = listDevices(this.context, status);
		}
		catch (TfException rejected) {
			throw new ConfigurationException("TensorFlow rejected the options: " + rejected.problem(),
					"Check the visible devices and what the customizers set.", rejected);
		}
		finally {
			TFE_DeleteContextOptions(contextOptions);
		}
		MemoryGuard.countRuntimes(1);
		this.trimming = owner.threads().repeat(HeapTrimmer.INTERVAL, HeapTrimmer.INTERVAL, this.trimmer::look);
		for (String device : ConfigProtos.requiredDevices(owner.deviceOptions())) {
			Undo.onFailure(this::close, () -> requireDevice(device));
		}
	}

	/** Throws if the runtime is closed. Otherwise pair it with {@link #exit()}. */
	public void enter() {
		if (!this.gate.enter()) {
			throw new ClosedException("The TfContext is closed.",
					"Make calls before it closes. In Spring, stop background work before the application context shuts down.");
		}
	}

	public void exit() {
		this.gate.exit();
	}

	/** Runs work between {@link #enter()} and {@link #exit()}. */
	public <T extends @Nullable Object> T use(Supplier<T> work) {
		enter();
		try {
			return work.get();
		}
		finally {
			exit();
		}
	}

	/** See {@link VirtualThreads#offload}. */
	void offload(Runnable work) {
		VirtualThreads.<@Nullable Void>offload(this.owner.threads(), () -> {
			work.run();
			return null;
		});
	}

	/** Runs clean-up, unless the runtime is closed and will free everything itself. */
	public void ifOpen(Runnable work) {
		if (this.gate.enter()) {
			try {
				work.run();
			}
			finally {
				exit();
			}
		}
	}

	/** Returns TensorFlow's name for a device, and throws if there is no such device. */
	public String requireDevice(String spelling) {
		String name = DeviceNames.shorten(spelling);
		List<String> names = this.devices.stream().map(Device::name).toList();
		if (!names.contains(name)) {
			throw new ConfigurationException(
					"The device %s was asked for, but TensorFlow found only %s.".formatted(name, names),
					name.startsWith("CPU") ? "Use one of those, or raise tensorflux.devices.cpu-count."
							: "Use one of those. A GPU needs the linux-x86_64-gpu native library, CUDA and a driver.");
		}
		return "/device:" + name;
	}

	/** Returns the device for ops that name none, or an empty string for any. */
	public String defaultDevice() {
		return this.owner.deviceOptions().defaultDevice().map(this::requireDevice).orElse("");
	}

	public ManagedContext owner() {
		return this.owner;
	}

	/** See {@link SpareTime#offer}. The work is dropped if the runtime closes first. */
	public boolean runInSpareTime(long bytes, Runnable work) {
		return this.spareTime.offer(bytes, () -> ifOpen(work));
	}

	public SessionOptions options() {
		return this.options;
	}

	public List<Device> devices() {
		return this.devices;
	}

	public long liveObjects() {
		return this.liveObjects.sum();
	}

	/** Returns the size of the graphs and weights of the models that are loaded. */
	public long modelBytes() {
		return this.modelBytes.sum();
	}

	public static long residentBytes() {
		return Pointer.physicalBytes();
	}

	/** Starts the clock of a call. */
	public Deadline deadline() {
		return deadline(CallControl.NONE);
	}

	/** Starts the clock of a call that its caller may stop. */
	public Deadline deadline(CallControl control) {
		Duration limit = control.timeLimit();
		return new Deadline(limit.isZero() ? this.options.timeout() : limit, control, this.watchdog);
	}

	public void addFunction(FunctionDef function) {
		try (NativeStatus status = new NativeStatus();
				NativeBytes bytes = new NativeBytes(ConvolutionFaults.mend(this, PrintOps.silence(function)))) {
			TFE_ContextAddFunctionDef(this.context, bytes.pointer, bytes.length, status.pointer);
			status.check();
			this.functions.add(function.getSignature().getName());
			this.liveObjects.increment();
		}
	}

	/** No call may be using the function. */
	public void removeFunction(String name) {
		if (this.functions.remove(name)) {
			this.liveObjects.decrement();
			try (NativeStatus status = new NativeStatus()) {
				TFE_ContextRemoveFunction(this.context, name, status.pointer);
				status.check();
			}
		}
	}

	/** Frees a kept handle now, unless the runtime is closed and frees it itself. */
	public void release(EagerHandle handle) {
		ifOpen(() -> {
			this.kept.remove(handle);
			handle.close();
		});
	}

	/** Frees the handle with the context, unless it is released earlier. */
	public EagerHandle keep(EagerHandle handle) {
		this.kept.add(handle);
		return handle;
	}

	/** Waits for running calls up to the shutdown timeout, then cancels them. */
	public void close() {
		this.spareTime.close();
		this.gate.close(this.options.shutdownTimeout(), () -> {
			this.watchdog.cancellingAll = true;
			this.sessions.forEach(NativeSession::cancel);
		});
	}

	private static int poolThreads(ConfigProto config) {
		int threads = (config.getSessionInterOpThreadPoolCount() > 0)
				? config.getSessionInterOpThreadPool(0).getNumThreads() : config.getInterOpParallelismThreads();
		return (threads > 0) ? threads : CORES;
	}

	CallFrame borrowFrame(int size) {
		CallFrame frame = (size <= FRAME_CAPACITY) ? this.frames.poll() : null;
		return (frame != null) ? frame : new CallFrame(Math.max(size, FRAME_CAPACITY));
	}

	void returnFrame(CallFrame frame) {
		if (frame.capacity > FRAME_CAPACITY || !this.frames.offer(frame)) {
			frame.free();
		}
	}

	private void free() {
		this.sessions.forEach(NativeSession::retire);
		this.kept.forEach(EagerHandle::close);
		this.frames.forEach(CallFrame::free);
		this.liveObjects.add(-this.functions.size());
		this.functions.clear();
		TFE_DeleteContext(this.context);
		this.trimming.cancel(false);
		MemoryGuard.countRuntimes(-1);
		this.trimmer.close();
	}

	private static List<Device> listDevices(TFE_Context context, NativeStatus status) {
		TF_DeviceList list = status.check(TFE_ContextListDevices(context, status.pointer));
		List<Device> devices = IntStream.range(0, TF_DeviceListCount(list))
			.mapToObj(i -> new Device(DeviceNames.shorten(TF_DeviceListName(list, i, status.pointer).getString()),
					TF_DeviceListType(list, i, status.pointer).getString(),
					TF_DeviceListMemoryBytes(list, i, status.pointer)))
			.toList();
		TF_DeleteDeviceList(list);
		return devices;
	}

}
