package io.tensorflux.internal.capi;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.UnsafeByteOperations;
import org.jspecify.annotations.Nullable;
import org.tensorflow.internal.c_api.TF_Buffer;
import org.tensorflow.proto.ConfigProto;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.OpDef;
import org.tensorflow.proto.RunMetadata;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.internal.graph.GraphKind;
import io.tensorflux.internal.graph.GraphTraits;
import io.tensorflux.internal.graph.OpCatalog;
import io.tensorflux.internal.graph.OpTrait;

/**
 * Decides on which threads the calls of one graph with loops run.
 * <p>
 * On a pool, TensorFlow hands each op of more than a few microseconds to another thread.
 * If a thread is asleep, as the main pool's spare ones are, each round of a loop pays for
 * waking it. So a loop takes the first of these places that it can:
 * <ol>
 * <li>The calling thread, if that is safe, unless the {@link ExecutionPolicy} has
 * measured that a pool is faster and the {@link CoreBudget} has cores to spare.
 * <li>The loop pool, which has one thread for each core.
 * <li>The main pool, which is the only place that a call waits for.
 * </ol>
 * On a pool the {@link StopSwitch} needs a free thread, and TensorFlow's timeout does
 * not. So only one call, whose loops leave a thread free, may stay in the loop pool for
 * as long as it likes. Any other gets a short slice of time there, and starts again on
 * the main pool if that was not enough. It must therefore change no state. While loops
 * fill that pool, a cancellation or a timeout can be late by one slice.
 * <p>
 * The loop pool exists only if there are more inter-op threads than cores, as there are
 * by default, and no customizer sets the pools.
 */
final class LoopPlacement {

	/** TensorFlow copies a graph twice to show it, with all of its constants. */
	private static final long MAX_GRAPH_BYTES = 64 << 20;

	/** How long a call may run where it cannot be cancelled. */
	private static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

	/** After a call that was longer than a slice, none is tried for this long. */
	private static final long PAUSE_NANOS = TimeUnit.SECONDS.toNanos(30);

	/** Lets one call of any context use the loop pool for longer than a slice. */
	private static final Semaphore LONG_STAY = new Semaphore(1);

	private static final System.Logger LOG = System.getLogger(LoopPlacement.class.getName());

	private final NativeRuntime runtime;

	private final GraphTraits graph;

	private final boolean fitsLoopPool;

	private volatile long nextSlice = System.nanoTime();

	private volatile boolean needsGraphs;

	/** Null unless the calling thread is known to be safe. */
	private volatile @Nullable ExecutionPolicy policy;

	LoopPlacement(NativeSession session, GraphTraits graph) {
		ConfigProto config = session.runtime.owner().config();
		this.runtime = session.runtime;
		this.graph = graph;
		this.fitsLoopPool = ConfigProtos.hasLoopPool(config) && graph.loopThreads() != GraphTraits.ANY_NUMBER;
		this.needsGraphs = graph.kind() == GraphKind.LOOPS && session.graphBytes.sum() <= MAX_GRAPH_BYTES
				&& !config.getExperimental().getDisableOutputPartitionGraphs();
	}

	/** Tells whether the next call should ask for the graphs that it ran. */
	boolean needsGraphs() {
		return this.needsGraphs;
	}

	/**
	 * Reads the graphs that a call ran, one for each device. The saved graph would not
	 * do, since TensorFlow decides which calls to inline and which loops to take apart.
	 */
	void readGraphs(TF_Buffer metadata) {
		this.needsGraphs = false;
		if (metadata.length() == 0) {
			return;
		}
		// With aliasing, the constants are not copied to the heap.
		CodedInputStream input = UnsafeByteOperations.unsafeWrap(metadata.dataAsByteBuffer()).newCodedInput();
		input.enableAliasing(true);
		try {
			List<GraphDef> graphs = RunMetadata.parseFrom(input).getPartitionGraphsList();
			if (graphs.size() == 1
					&& graphs.get(0).getNodeList().stream().allMatch(LoopPlacement::suitsCallingThread)) {
				this.policy = new ExecutionPolicy(new GraphTraits(GraphKind.LOOPS, true, this.graph.keepsNoInput()),
						this.runtime.options().timeout(), NativeRuntime.CORES);
			}
		}
		catch (IOException unreadable) {
			LOG.log(System.Logger.Level.DEBUG, "A loop stays on the pools, since its graph cannot be read", unreadable);
		}
	}

	/**
	 * Chooses a place, waits until it has room, and has the call run there with a
	 * timeout.
	 * @param observed whether TensorFlow reports on the call, which makes its time
	 * useless
	 */
	void run(long inputBytes, boolean observed, Deadline deadline, BiConsumer<Place, Duration> call) {
		// How long a loop or a wait takes depends on values, so none is known to be
		// short.
		this.runtime.offload(() -> place(inputBytes, observed, deadline, call));
	}

	private void place(long inputBytes, boolean observed, Deadline deadline, BiConsumer<Place, Duration> call) {
		if (this.graph.kind() != GraphKind.LOOPS) {
			call.accept(Place.MAIN_POOL, deadline.timeout());
			return;
		}
		ExecutionPolicy measured = observed ? null : this.policy;
		ExecutionPolicy.Decision decision = (measured != null) ? measured.decide(inputBytes, false)
				: ExecutionPolicy.Decision.POOL;
		boolean hasCores = !decision.quick() && this.runtime.cores.enter(this.runtime);
		boolean pool = decision.pool() && (hasCores || measured == null || measured.needsPool(inputBytes, false));
		long start = System.nanoTime();
		try {
			if (!pool) {
				call.accept(Place.CALLING_THREAD, Duration.ZERO);
			}
			else if (observed || !tryLoopPool(deadline, call)) {
				runOnMainPool(deadline, call);
			}
		}
		finally {
			if (!decision.quick()) {
				this.runtime.cores.exit(hasCores);
			}
			if (!observed && System.nanoTime() - start > sliceNanos(deadline)) {
				this.nextSlice = System.nanoTime() + PAUSE_NANOS;
			}
		}
		if (measured != null) {
			measured.record(decision, inputBytes, false, pool, System.nanoTime() - start);
		}
	}

	/** Returns false if the call must still run elsewhere. */
	private boolean tryLoopPool(Deadline deadline, BiConsumer<Place, Duration> call) {
		if (!this.fitsLoopPool) {
			return false;
		}
		boolean sliced = this.graph.loopThreads() >= NativeRuntime.CORES || !LONG_STAY.tryAcquire();
		if (sliced && (!this.graph.keepsNoInput() || System.nanoTime() - this.nextSlice < 0)) {
			return false;
		}
		try {
			call.accept(Place.LOOP_POOL, sliced ? Duration.ofNanos(sliceNanos(deadline)) : deadline.timeout());
			return true;
		}
		catch (TfException failure) {
			if (!sliced || failure.code() != StatusCode.DEADLINE_EXCEEDED) {
				throw failure;
			}
			return false;
		}
		finally {
			if (!sliced) {
				LONG_STAY.release();
			}
		}
	}

	private void runOnMainPool(Deadline deadline, BiConsumer<Place, Duration> call) {
		deadline.acquire(this.runtime.sessionLoopPermits);
		try {
			call.accept(Place.MAIN_POOL, deadline.timeout());
		}
		finally {
			this.runtime.sessionLoopPermits.release();
		}
	}

	/**
	 * A call that starts again gets its whole timeout, so a slice adds at most a tenth to
	 * that.
	 */
	private static long sliceNanos(Deadline deadline) {
		Duration timeout = deadline.timeout();
		return timeout.isZero() ? SLICE_NANOS : Math.min(SLICE_NANOS, 1 + TimeUnit.NANOSECONDS.convert(timeout) / 10);
	}

	/**
	 * On the calling thread, TensorFlow runs ops in the order in which they become ready,
	 * so the {@link StopSwitch} starts to wait however long a loop goes on. An op that
	 * ends through a callback, as every call of a function does, breaks that order. What
	 * follows it runs first, and deeper in the stack. Before a loop it could keep the
	 * switch from starting, and inside one it would overflow the stack and kill the JVM.
	 */
	private static boolean suitsCallingThread(NodeDef op) {
		if (StopSwitch.usesQueue(op)) {
			return true;
		}
		OpDef definition = OpCatalog.find(op.getOp());
		return definition != null && !NativeLibrary.isCustomOp(op.getOp()) && !OpTrait.ENDS_IN_CALLBACK.matches(op)
				&& (!definition.getIsStateful() || OpTrait.ENDS_AT_ONCE.matches(op))
				&& definition.getAttrList().stream().noneMatch(attribute -> attribute.getType().contains("func"));
	}

	/** The threads that run a call's ops. */
	enum Place {

		CALLING_THREAD(-1), MAIN_POOL(0), LOOP_POOL(1);

		/** What TensorFlow's run options call it. */
		final int poolIndex;

		Place(int poolIndex) {
			this.poolIndex = poolIndex;
		}

	}

}
