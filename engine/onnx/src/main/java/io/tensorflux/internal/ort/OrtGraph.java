package io.tensorflux.internal.ort;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import org.apache.commons.lang3.function.FailableFunction;
import org.apache.commons.lang3.function.FailableRunnable;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.StepStats;

import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import io.tensorflux.internal.capi.CoreBudget;
import io.tensorflux.internal.capi.Deadline;
import io.tensorflux.internal.capi.ExecutionPolicy;
import io.tensorflux.internal.capi.MemoryGuard;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.capi.VirtualCallers;
import io.tensorflux.internal.graph.GraphCall;
import io.tensorflux.internal.support.ScratchFolder;
import io.tensorflux.internal.support.VirtualThreads;
import io.tensorflux.spi.CallControl;

/**
 * An ONNX graph that is ready for calls. ONNX Runtime fixes a session's threads when it
 * opens, so there are two: one that runs on its caller's thread alone, and one with a
 * pool. A call gets the pool if the {@link CoreBudget} has cores to spare, and if that is
 * faster for calls of its size. A small graph has its pool only once calls have asked for
 * it, since a server may hold hundreds that are seldom called.
 * <p>
 * The owner holds the runtime during calls, and closes this once none is running.
 */
public final class OrtGraph implements GraphCall, AutoCloseable {

	private static final System.Logger LOG = System.getLogger(OrtGraph.class.getName());

	/** Waking a pool's thread takes tens of microseconds. */
	private static final ExecutionPolicy.Limits LIMITS = new ExecutionPolicy.Limits(80_000, 80_000, 0.95);

	/**
	 * A graph with less work for each row gains nothing from a pool, so it holds no
	 * threads.
	 */
	private static final long LEAST_WORK_FOR_A_POOL = 16_000;

	private static final long WORK_FOR_EACH_THREAD = 1_000_000;

	/** With this much work a pool always wins, so lone calls are not tried without it. */
	private static final long WORK_THAT_NEEDS_A_POOL = 32_000_000;

	/** A few calls may be slow only because they are the first. */
	private static final int CALLS_THAT_EARN_A_POOL = 8;

	private static final int MAX_SPARES = 4;

	private final NativeRuntime runtime;

	private final OrtGraphInfo info;

	private final Set<String> outputs;

	private final SessionSource sessions;

	private final int poolThreads;

	private final OpenSession single;

	private volatile @Nullable OpenSession pooled;

	private final AtomicInteger callsWithoutPool = new AtomicInteger();

	private boolean isClosed;

	private final ExecutionPolicy policy = new ExecutionPolicy(LIMITS);

	private final VirtualCallers virtualCallers;

	/**
	 * More heavy calls than cores would gain nothing, and each would hold its own working
	 * memory.
	 */
	private final Semaphore heavyCalls = new Semaphore(NativeRuntime.CORES, true);

	private final Queue<CallBuffers> spares = new ArrayBlockingQueue<>(Math.min(NativeRuntime.CORES, MAX_SPARES));

	/** Set once the results of calls with the same shapes have differed in theirs. */
	private volatile boolean hasVaryingResults;

	private OrtGraph(NativeRuntime runtime, OrtGraphInfo info, SessionSource sessions)
			throws IOException, OrtException {
		this.runtime = runtime;
		this.info = info;
		this.outputs = new LinkedHashSet<>(info.outputs());
		this.sessions = sessions;
		this.virtualCallers = new VirtualCallers(runtime, !info.mayLoop());
		this.poolThreads = (info.work() < LEAST_WORK_FOR_A_POOL) ? 1
				: (int) Math.min(runtime.options().intraOpThreads(), 2 + info.work() / WORK_FOR_EACH_THREAD);
		this.single = new OpenSession(sessions.open(1), runtime.trimmer);
		try {
			this.pooled = (this.poolThreads > 1) ? new OpenSession(sessions.open(this.poolThreads), runtime.trimmer)
					: null;
		}
		catch (IOException | OrtException failure) {
			this.single.close();
			throw failure;
		}

		runtime.liveObjects.increment();
	}

	/** Optimises a model and opens it. {@link OrtLibrary} must be available. */
	public static OrtGraph open(NativeRuntime runtime, Source source, OrtGraphInfo info) {
		PreparedGraph prepared = null;
		try {
			prepared = PreparedGraph.of(source);
			OrtGraph graph = new OrtGraph(runtime, info, prepared);
			prepared.removeNames();
			return graph;
		}
		catch (IOException | OrtException failure) {
			Optional.ofNullable(prepared).ifPresent(PreparedGraph::close);
			throw explain(failure);
		}
	}

	/** Opens a model without temporary files, which takes more memory. */
	public static OrtGraph openInMemory(NativeRuntime runtime, byte[] model, OrtGraphInfo info) {
		try {
			return new OrtGraph(runtime, info, options -> SharedEnvironment.get().createSession(model, options));
		}
		catch (IOException | OrtException failure) {
			throw explain(failure);
		}
	}

	@Override
	public List<Tensor> call(List<List<Tensor>> parts, CallControl control) {
		return this.virtualCallers.call(() -> ExecutionPolicy.inputBytes(parts), control,
				() -> callHere(parts, control));
	}

	private List<Tensor> callHere(List<List<Tensor>> parts, CallControl control) {
		CallBuffers buffers = CallBuffers.of(this.info.inputs(), parts, this.spares.poll());
		try {
			List<Tensor> answer = call(buffers, ExecutionPolicy.inputBytes(parts), control);
			if (!this.hasVaryingResults) {
				buffers.makeRoomFor(this.outputs, answer);
			}
			return answer;
		}
		finally {
			if (!OrtValues.areWorthKeeping(parts) || !this.spares.offer(buffers)) {
				buffers.close();
			}
		}
	}

	@Override
	public StepStats profile(List<Tensor> arguments, Duration timeout) {
		return VirtualThreads.offload(this.runtime.owner().threads(), () -> profileHere(arguments, timeout));
	}

	private StepStats profileHere(List<Tensor> arguments, Duration timeout) {
		try (CallBuffers buffers = CallBuffers.of(this.info.inputs(), List.of(arguments), null);
				ScratchFolder report = PreparedGraph.newFolder();
				OrtSession.SessionOptions timed = SessionSource.options(this.poolThreads)) {
			Deadline deadline = this.runtime.deadline(CallControl.within(timeout));
			// Only a new session can time its ops, and its first run mostly takes memory.
			timed.enableProfiling(report.path().resolve("profile").toString());
			try (OrtSession session = this.sessions.open(timed)) {
				for (int run = 0; run < 2; run++) {
					watched(deadline, options -> buffers.run(session, this.outputs, options)).close();
				}
				return OrtProfile.lastRun(Files.readAllLines(Path.of(session.endProfiling()), StandardCharsets.UTF_8));
			}
		}
		catch (IOException | OrtException failure) {
			throw explain(failure);
		}
	}

	/** Closes the pool if the graph is small. No call may be running. */
	public void closeSmallPool() {
		if (this.info.work() < WORK_THAT_NEEDS_A_POOL && this.sessions.isSmall()) {
			Optional.ofNullable(this.pooled).ifPresent(OpenSession::close);
			this.pooled = null;
		}
	}

	/** Tells whether the pool is open, and otherwise sees to it that it soon will be. */
	private boolean asksForPool() {
		if (this.pooled == null && this.poolThreads > 1
				&& this.callsWithoutPool.incrementAndGet() % CALLS_THAT_EARN_A_POOL == 0) {
			this.runtime.runInSpareTime(0, this::reopenPool);
		}
		return this.pooled != null;
	}

	private synchronized void reopenPool() {
		try {
			if (this.pooled == null && !this.isClosed) {
				this.pooled = new OpenSession(this.sessions.open(this.poolThreads), this.runtime.trimmer);
			}
		}
		catch (IOException | OrtException failure) {
			LOG.log(Level.DEBUG, "A graph's pool could not be opened, so later calls ask again", failure);
		}
	}

	@Override
	public synchronized void close() {
		this.isClosed = true;
		this.spares.forEach(CallBuffers::close);
		Stream.of(this.single, this.pooled).filter(Objects::nonNull).forEach(OpenSession::close);
		this.sessions.close();
		this.runtime.liveObjects.decrement();
		this.runtime.trimmer.freed();
	}

	private List<Tensor> call(CallBuffers buffers, long bytes, CallControl control) {
		try (OrtSession.Result result = run(buffers, bytes, control)) {
			return buffers.copyOut(result, control);
		}
		catch (OrtException failure) {
			throw explain(failure);
		}
	}

	private OrtSession.Result run(CallBuffers buffers, long bytes, CallControl control) throws OrtException {
		return (!this.info.mayLoop() && this.policy.isQuick(bytes, false))
				? run(buffers, ExecutionPolicy.Decision.QUICK, bytes, null) : runHeavy(buffers, bytes, control);
	}

	private OrtSession.Result runHeavy(CallBuffers buffers, long bytes, CallControl control) throws OrtException {
		Deadline deadline = this.runtime.deadline(control);
		if (!this.heavyCalls.tryAcquire()) {
			deadline.acquire(this.heavyCalls);
		}
		boolean hasCores = this.runtime.cores.enter(this);
		try {
			ExecutionPolicy.Decision decision = (hasCores && asksForPool()) ? decide(bytes)
					: ExecutionPolicy.Decision.CALLING_THREAD;
			return watched(deadline, options -> run(buffers, decision, bytes, options));
		}
		finally {
			this.runtime.cores.exit(hasCores);
			this.heavyCalls.release();
			this.runtime.trimmer.working();
		}
	}

	private ExecutionPolicy.Decision decide(long bytes) {
		return (this.info.work() >= WORK_THAT_NEEDS_A_POOL) ? ExecutionPolicy.Decision.POOL
				: this.policy.decide(bytes, false);
	}

	private OrtSession.Result run(CallBuffers buffers, ExecutionPolicy.Decision decision, long bytes,
			OrtSession.@Nullable RunOptions options) throws OrtException {
		OpenSession chosen = decision.pool() ? Objects.requireNonNull(this.pooled) : this.single;
		long start = System.nanoTime();
		OrtSession.Result result = run(chosen.session(), buffers, options);
		this.policy.record(decision, bytes, false, decision.pool(), System.nanoTime() - start);
		return result;
	}

	private OrtSession.Result run(OrtSession session, CallBuffers buffers, OrtSession.@Nullable RunOptions options)
			throws OrtException {
		try {
			return buffers.run(session, this.outputs, options);
		}
		catch (OrtException failure) {
			if (!buffers.hasRoomForResults()) {
				throw failure;
			}
			// Only a second run can tell whether the room was what failed.
			buffers.dropRoomForResults();
			OrtSession.Result result = buffers.run(session, this.outputs, options);
			this.hasVaryingResults = true;
			return result;
		}
	}

	/** Makes a run that stops at its next op once the deadline has passed. */
	private static OrtSession.Result watched(Deadline deadline,
			FailableFunction<OrtSession.RunOptions, OrtSession.Result, OrtException> run) throws OrtException {
		try (OrtSession.RunOptions options = new OrtSession.RunOptions()) {
			OrtSession.Result[] result = new OrtSession.Result[1];
			deadline.watch(() -> explained(() -> options.setTerminate(true)),
					() -> explained(() -> result[0] = run.apply(options)));
			return result[0];
		}
	}

	private static void explained(FailableRunnable<OrtException> work) {
		try {
			work.run();
		}
		catch (OrtException failure) {
			throw explain(failure);
		}
	}

	static TfException explain(Exception failure) {
		if (failure instanceof IOException) {
			return new TfException(StatusCode.FAILED_PRECONDITION,
					"The graph could not be written to the temporary folder: " + failure,
					"Give java.io.tmpdir room for three times the model's size.");
		}
		String text = String.valueOf(failure.getMessage()).replaceFirst("^Error code - \\w+ - message: ", "");
		boolean lacksMemory = text.contains("Failed to allocate memory") || text.contains("bad_alloc");
		return MemoryGuard.explain(
				new TfException(lacksMemory ? StatusCode.RESOURCE_EXHAUSTED : StatusCode.INVALID_ARGUMENT, text, ""));
	}

	/** Gives the file of a model. */
	@FunctionalInterface
	public interface Source {

		/** Returns the file, which it may write into that empty, temporary folder. */
		Path write(Path folder) throws IOException;

	}

}
