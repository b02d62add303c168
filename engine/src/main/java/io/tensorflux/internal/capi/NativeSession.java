package io.tensorflux.internal.capi;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;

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
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.RunOptions;

import io.tensorflux.ClosedException;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.spi.Gate;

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
import static org.tensorflow.internal.c_api.global.tensorflow.TF_LoadSessionFromSavedModel;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_NewGraph;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_NewImportGraphDefOptions;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_NewSession;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_NewSessionOptions;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_OperationNumOutputs;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_OperationOutputType;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_SetConfig;

/**
 * A session with its graph. Calls pass its own gate too, so that it can be closed before
 * the runtime.
 */
public final class NativeSession {

	final NativeRuntime runtime;

	final TF_Session session;

	final Gate gate = new Gate(this::free);

	/** Run options that keep a call on the calling thread. */
	final TF_Buffer inline;

	private final TF_Graph graph;

	private final Queue<Pointer> allocations = new ConcurrentLinkedQueue<>();

	private final Queue<SessionCall> calls = new ConcurrentLinkedQueue<>();

	/** Added with the first graph that loops or waits. */
	private @Nullable StopSwitch stopSwitch;

	private volatile boolean cancelled;

	private volatile long modelBytes;

	private NativeSession(NativeRuntime runtime, TF_Graph graph, TF_Session session) {
		this.runtime = runtime;
		this.graph = graph;
		this.session = session;
		this.inline = NativeBytes.buffer(RunOptions.newBuilder().setInterOpThreadPool(-1).build());

		runtime.sessions.add(this);
		runtime.liveObjects.increment();
	}

	/**
	 * Loads the graph tagged {@code serve}, restores its variables and initialises its
	 * tables. If the use of it throws, the session is freed.
	 * <p>
	 * TensorFlow gives no session to cancel until it has finished. So the runtime is
	 * entered only afterwards, and closing it never waits for a load.
	 */
	public static <T> T load(NativeRuntime runtime, String folder, Duration timeout, Function<Loaded, T> use) {
		// A closed runtime should fail before the work, too.
		runtime.enter();
		runtime.exit();
		TF_Graph graph = TF_NewGraph();
		TF_SessionOptions options = TF_NewSessionOptions();
		TF_Buffer runOptions = NativeBytes.buffer(runOptions(timeout).build());
		Frame frame = new Frame(1);
		AtomicReference<NativeSession> loaded = new AtomicReference<>();
		try (NativeBytes path = new NativeBytes(folder); NativeBytes tag = new NativeBytes("serve")) {
			configure(options, runtime, frame.status);
			frame.setInput(0, tag.pointer);
			MetaGraphDef definition = NativeBytes.read(MetaGraphDef.parser(), (buffer, status) -> {
				TF_Session session = TF_LoadSessionFromSavedModel(options, runOptions, path.pointer, frame.inputs, 1,
						graph, buffer, status);
				if (session != null) {
					loaded.set(new NativeSession(runtime, graph, session));
				}
			});
			return runtime.use(() -> use.apply(new Loaded(Objects.requireNonNull(loaded.get()), definition)));
		}
		catch (RuntimeException | Error failure) {
			Optional.ofNullable(loaded.get()).ifPresentOrElse(NativeSession::retire, () -> TF_DeleteGraph(graph));
			throw failure;
		}
		finally {
			TF_DeleteSessionOptions(options);
			TF_DeleteBuffer(runOptions);
			frame.free();
		}
	}

	/** Returns options for a run on the pool. TensorFlow takes zero as no timeout. */
	static RunOptions.Builder runOptions(Duration timeout) {
		return RunOptions.newBuilder().setTimeoutInMs(timeout.isZero() ? 0 : Math.max(1, timeout.toMillis()));
	}

	/** Counts a model's size in the runtime's, until the session is freed. */
	public void weigh(long bytes) {
		this.modelBytes = bytes;
		this.runtime.modelBytes.add(bytes);
	}

	/** Starts a session with an empty graph. */
	public static NativeSession create(NativeRuntime runtime) {
		TF_Graph graph = TF_NewGraph();
		TF_SessionOptions options = TF_NewSessionOptions();
		try (Status status = new Status()) {
			configure(options, runtime, status);
			return new NativeSession(runtime, graph, status.check(TF_NewSession(graph, options, status.pointer)));
		}
		catch (TfException failure) {
			TF_DeleteGraph(graph);
			throw failure;
		}
		finally {
			TF_DeleteSessionOptions(options);
		}
	}

	private static void configure(TF_SessionOptions options, NativeRuntime runtime, Status status) {
		try (NativeBytes config = new NativeBytes(runtime.config())) {
			TF_SetConfig(options, config.pointer, config.length, status.pointer);
			status.check();
		}
	}

	/**
	 * Resolves tensors, named as {@code op:index}, and ops to run, once for all calls.
	 */
	public synchronized SessionCall prepare(List<String> feeds, List<String> fetches, List<String> targets,
			GraphTraits traits) {
		enter();
		try {
			List<String> allFeeds = new ArrayList<>(feeds);
			List<String> allTargets = new ArrayList<>(targets);
			StopSwitch stoppable = (traits.kind() != ExecutionPolicy.GraphKind.STRAIGHT) ? stopSwitch() : null;
			if (stoppable != null) {
				allFeeds.add(StopSwitch.SLOT_INPUT);
				allTargets.addAll(stoppable.addFor(fetches, targets));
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
		}
		finally {
			this.gate.exit();
		}
	}

	/**
	 * Returns the type that the graph gives a tensor. Old signatures may declare another.
	 */
	public DataType typeOf(String tensor) {
		enter();
		try (TF_Output output = new TF_Output(1)) {
			point(output, tensor);
			return Objects.requireNonNullElse(DataType.forNumber(TF_OperationOutputType(output)),
					DataType.UNRECOGNIZED);
		}
		finally {
			this.gate.exit();
		}
	}

	public GraphDef graphDef() {
		enter();
		try {
			return NativeBytes.read(GraphDef.parser(),
					(buffer, status) -> TF_GraphToGraphDef(this.graph, buffer, status));
		}
		finally {
			this.gate.exit();
		}
	}

	/**
	 * Adds ops under a prefix. Where they read a key of the map, they read the graph's
	 * own tensor that is its value instead. A key that starts with ^ is a control input.
	 */
	public void extend(GraphDef ops, String prefix, Map<String, String> existing) {
		enter();
		TF_ImportGraphDefOptions options = TF_NewImportGraphDefOptions();
		TF_Buffer buffer = NativeBytes.buffer(ops.toBuilder().setVersions(ScratchGraph.versions()).build());
		try (Status status = new Status(); TF_Output output = new TF_Output(1)) {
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
			TF_GraphImportGraphDef(this.graph, buffer, options, status.pointer);
			status.check();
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
			try (Status status = new Status()) {
				TF_CloseSession(this.session, status.pointer);
			}
		});
	}

	boolean isCancelled() {
		return this.cancelled;
	}

	private StopSwitch stopSwitch() {
		if (this.stopSwitch == null) {
			this.stopSwitch = new StopSwitch(this, this.runtime.loopsPerSession());
		}
		return this.stopSwitch;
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
		try (Status status = new Status()) {
			TF_CloseSession(this.session, status.pointer);
			TF_DeleteSession(this.session, status.pointer);
		}
		TF_DeleteGraph(this.graph);
		TF_DeleteBuffer(this.inline);

		this.calls.forEach(SessionCall::free);
		this.allocations.forEach(Pointer::free);
		this.runtime.sessions.remove(this);
		this.runtime.modelBytes.add(-this.modelBytes);
		this.runtime.liveObjects.decrement();
	}

	/** A session, and the definition that it was made from. */
	public record Loaded(NativeSession session, MetaGraphDef definition) {
	}

}
