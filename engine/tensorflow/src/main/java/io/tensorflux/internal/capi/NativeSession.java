package io.tensorflux.internal.capi;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import java.util.stream.IntStream;

import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.PointerPointer;
import org.jspecify.annotations.Nullable;
import org.tensorflow.internal.c_api.TF_Buffer;
import org.tensorflow.internal.c_api.TF_Graph;
import org.tensorflow.internal.c_api.TF_ImportGraphDefOptions;
import org.tensorflow.internal.c_api.TF_Operation;
import org.tensorflow.internal.c_api.TF_Output;
import org.tensorflow.internal.c_api.TF_Session;
import org.tensorflow.internal.c_api.TF_SessionOptions;
import org.tensorflow.proto.ConfigProto;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.RunOptions;

import io.tensorflux.ClosedException;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import io.tensorflux.internal.graph.GraphKind;
import io.tensorflux.internal.graph.GraphTraits;
import io.tensorflux.internal.support.Gate;

import static org.tensorflow.internal.c_api.global.tensorflow.TF_CloseSession;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_DeleteBuffer;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_DeleteGraph;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_DeleteImportGraphDefOptions;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_DeleteSession;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_DeleteSessionOptions;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_GraphImportGraphDef;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_GraphOperationByName;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_GraphToGraphDef;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_ImportGraphDefOptionsAddInputMapping;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_ImportGraphDefOptionsRemapControlDependency;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_ImportGraphDefOptionsSetPrefix;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_NewGraph;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_NewImportGraphDefOptions;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_NewSession;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_NewSessionOptions;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_OperationNumOutputs;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_OperationOutputType;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_SetConfig;

/**
 * A TensorFlow session with its graph. It counts its own users, so that it can be freed
 * before the runtime is.
 */
public final class NativeSession {

	final NativeRuntime runtime;

	final TF_Session session;

	final Gate gate;

	/** The slots for calls that loop, which a session shares with its children. */
	final BlockingQueue<Integer> freeSlots;

	/** Run options that keep a call on the calling thread. */
	final TF_Buffer inline;

	private final TF_Graph graph;

	private final Queue<Pointer> allocations = new ConcurrentLinkedQueue<>();

	private final Queue<SessionCall> calls = new ConcurrentLinkedQueue<>();

	/** Null until the first graph that loops or waits is prepared. */
	private @Nullable StopSwitch stopSwitch;

	volatile boolean cancelled;

	/** The size of all ops that were added, with their constants. */
	final LongAdder graphBytes = new LongAdder();

	private final Set<Runnable> cleanUps = ConcurrentHashMap.newKeySet();

	private final Set<NativeSession> children = ConcurrentHashMap.newKeySet();

	/** The set that lists this session: the runtime's, or its parent's. */
	private final Set<NativeSession> siblings;

	private NativeSession(NativeRuntime runtime, TF_Graph graph, TF_Session session, @Nullable NativeSession parent) {
		this.gate = (parent != null) ? parent.gate : new Gate(this::free);
		this.freeSlots = (parent != null) ? parent.freeSlots : new ArrayBlockingQueue<>(runtime.loopsPerSession, true,
				IntStream.range(0, runtime.loopsPerSession).boxed().toList());
		this.siblings = (parent != null) ? parent.children : runtime.sessions;
		this.runtime = runtime;
		this.graph = graph;
		this.session = session;
		this.inline = NativeBytes.buffer(RunOptions.newBuilder().setInterOpThreadPool(-1).build());
		this.siblings.add(this);
		runtime.liveObjects.increment();
	}

	/** Counts a model's size in the runtime's, until the session is freed. */
	public void weigh(long bytes) {
		this.runtime.modelBytes.add(bytes);
		onFree(() -> this.runtime.modelBytes.add(-bytes));
	}

	/** Runs a clean-up once the session is freed. Running the result cancels that. */
	public Runnable onFree(Runnable cleanUp) {
		this.cleanUps.add(cleanUp);
		return () -> this.cleanUps.remove(cleanUp);
	}

	/** Runs work during which the session is not freed. */
	public <T extends @Nullable Object> T use(Supplier<T> work) {
		enter();
		try {
			return work.get();
		}
		finally {
			this.gate.exit();
		}
	}

	/** Runs work during which none of these sessions is freed. */
	public static <T extends @Nullable Object> T holding(List<NativeSession> sessions, Supplier<T> work) {
		return sessions.isEmpty() ? work.get()
				: sessions.get(0).use(() -> holding(sessions.subList(1, sessions.size()), work));
	}

	public NativeRuntime runtime() {
		return this.runtime;
	}

	/**
	 * Runs ops that set up or read the session's state. A value is a {@link Tensor} or a
	 * {@link EagerHandle}. Handles, also those returned, share their memory with the
	 * session, and the caller closes them. Without handles the caller need not be in the
	 * runtime, so closing the runtime never waits for a model that is loading.
	 */
	public List<EagerHandle> runOnce(List<String> feeds, List<?> values, List<String> fetches, List<String> targets,
			Duration timeout) {
		return use(() -> prepare(feeds, fetches, targets, new GraphTraits(GraphKind.STRAIGHT, false, false))
			.runOnce(values, timeout));
	}

	public static NativeSession create(NativeRuntime runtime) {
		return create(runtime, runtime.owner().config(), null);
	}

	/**
	 * Starts an empty session that is held, cancelled and freed with this one. The caller
	 * holds this one.
	 */
	public NativeSession newChild(ConfigProto config) {
		return create(this.runtime, config, this);
	}

	/** Frees a child that no call is using, unless its parent has freed it already. */
	public void discard() {
		if (this.siblings.contains(this)) {
			free();
		}
	}

	private static NativeSession create(NativeRuntime runtime, ConfigProto config, @Nullable NativeSession parent) {
		TF_SessionOptions options = TF_NewSessionOptions();
		try (NativeStatus status = new NativeStatus(); NativeBytes bytes = new NativeBytes(config)) {
			TF_SetConfig(options, bytes.pointer, bytes.length, status.pointer);
			status.check();
			TF_Graph graph = TF_NewGraph();
			return new NativeSession(runtime, graph, Undo.onFailure(() -> TF_DeleteGraph(graph),
					() -> status.check(TF_NewSession(graph, options, status.pointer))), parent);
		}
		finally {
			TF_DeleteSessionOptions(options);
		}
	}

	/**
	 * Resolves tensors, named as {@code op:index}, and ops to run, once for all calls.
	 */
	public synchronized SessionCall prepare(List<String> feeds, List<String> fetches, List<String> targets,
			GraphTraits traits) {
		return use(() -> {
			List<String> allFeeds = new ArrayList<>(feeds);
			List<String> allTargets = new ArrayList<>(targets);
			if (traits.kind() != GraphKind.STRAIGHT && this.stopSwitch == null) {
				this.stopSwitch = new StopSwitch(this);
			}
			StopSwitch stoppable = (traits.kind() != GraphKind.STRAIGHT) ? this.stopSwitch : null;
			if (stoppable != null) {
				allFeeds.add(StopSwitch.SLOT_INPUT);
				allTargets.addAll(stoppable.addFor(feeds, fetches, targets));
			}
			PointerPointer<TF_Operation> operations = new PointerPointer<>(
					allocate(allTargets.size() * (long) Long.BYTES));
			for (int i = 0; i < allTargets.size(); i++) {
				operations.put(i, operation(allTargets.get(i)));
			}
			SessionCall call = new SessionCall(this, new SessionCall.Endpoints(resolve(allFeeds), allFeeds.size(),
					resolve(fetches), fetches.size(), operations, allTargets.size()), traits, stoppable);
			this.calls.add(call);
			return call;
		});
	}

	/**
	 * Returns the type that the graph gives a tensor. Old signatures may declare another.
	 */
	public DataType typeOf(String tensor) {
		return use(() -> {
			try (TF_Output output = new TF_Output(1)) {
				point(output, tensor);
				return NativeTensors.dataType(TF_OperationOutputType(output));
			}
		});
	}

	public GraphDef graphDef() {
		return ConvolutionFaults.restore(use(() -> NativeBytes.read(GraphDef.parser(),
				(buffer, status) -> TF_GraphToGraphDef(this.graph, buffer, status))));
	}

	/**
	 * Adds ops under a prefix. Where they read a key of the map, they read the graph's
	 * own tensor that is its value instead. A key that starts with ^ is a control input.
	 */
	public void extend(GraphDef ops, String prefix, Map<String, String> existing) {
		importGraph(ops.toBuilder().setVersions(ScratchGraph.versions()).build(), prefix, existing);
	}

	/** Adds a graph that was saved, and so states the version that made it. */
	public void importGraph(GraphDef ops, String prefix, Map<String, String> existing) {
		GraphDef mended = ConvolutionFaults.mend(this.runtime, PrintOps.silence(ops));
		enter();
		TF_ImportGraphDefOptions options = TF_NewImportGraphDefOptions();
		TF_Buffer buffer = NativeBytes.buffer(mended);
		try (NativeStatus status = new NativeStatus(); TF_Output output = new TF_Output(1)) {
			TF_ImportGraphDefOptionsSetPrefix(options, prefix);
			existing.forEach((name, own) -> {
				if (name.startsWith("^")) {
					TF_ImportGraphDefOptionsRemapControlDependency(options, name.substring(1), operation(own));
				}
				else {
					point(output, own);
					TF_ImportGraphDefOptionsAddInputMapping(options, name, 0, output);
				}
			});
			this.runtime.offload(() -> TF_GraphImportGraphDef(this.graph, buffer, options, status.pointer));
			status.check();
			this.graphBytes.add(buffer.length());
		}
		finally {
			TF_DeleteBuffer(buffer);
			TF_DeleteImportGraphDefOptions(options);
			this.gate.exit();
		}
	}

	/** Waits for running calls up to the shutdown timeout, then cancels them. */
	public void close() {
		this.gate.close(this.runtime.options().shutdownTimeout(), this::cancel);
	}

	/** Tells whether the calls that are still running should stop, because it closes. */
	public boolean isCancelled() {
		return this.cancelled;
	}

	/** Refuses new calls. The last running one frees the session. */
	public void retire() {
		this.gate.close();
	}

	void enter() {
		if (!this.gate.enter()) {
			throw new ClosedException("The model is closed.",
					"Load it again, or call it through a TfModel, which follows version swaps.");
		}
	}

	void cancel() {
		this.gate.whileAlive(() -> {
			this.cancelled = true;
			this.children.forEach(NativeSession::cancel);
			try (NativeStatus status = new NativeStatus()) {
				TF_CloseSession(this.session, status.pointer);
			}
		});
	}

	private TF_Output resolve(List<String> tensors) {
		TF_Output outputs = new TF_Output(allocate(tensors.size() * (long) Pointer.sizeof(TF_Output.class)));
		for (int i = 0; i < tensors.size(); i++) {
			point(outputs.position(i), tensors.get(i));
		}
		return outputs.position(0);
	}

	private void point(TF_Output output, String tensor) {
		int colon = tensor.lastIndexOf(':');
		boolean indexed = colon >= 0 && tensor.substring(colon + 1).matches("\\d{1,9}");
		TF_Operation operation = operation(indexed ? tensor.substring(0, colon) : tensor);
		int index = indexed ? Integer.parseInt(tensor.substring(colon + 1)) : 0;
		if (index >= TF_OperationNumOutputs(operation)) {
			throw absent(tensor);
		}
		output.oper(operation).index(index);
	}

	private TF_Operation operation(String name) {
		TF_Operation operation = TF_GraphOperationByName(this.graph, name);
		if (operation == null) {
			throw absent(name);
		}
		return operation;
	}

	private static TfException absent(String name) {
		return new TfException(StatusCode.NOT_FOUND, "The graph has no '" + name + "'.", "Export the model again.");
	}

	private Pointer allocate(long bytes) {
		Pointer memory = NativeBytes.allocate(bytes);
		this.allocations.add(memory);
		return memory;
	}

	private void free() {
		this.children.forEach(NativeSession::free);
		try (NativeStatus status = new NativeStatus()) {
			TF_CloseSession(this.session, status.pointer);
			TF_DeleteSession(this.session, status.pointer);
		}
		TF_DeleteGraph(this.graph);
		TF_DeleteBuffer(this.inline);
		this.calls.forEach(SessionCall::free);
		this.allocations.forEach(Pointer::free);
		this.siblings.remove(this);
		this.runtime.liveObjects.decrement();
		this.cleanUps.forEach(Runnable::run);
		this.runtime.trimmer.freed();
	}

}
