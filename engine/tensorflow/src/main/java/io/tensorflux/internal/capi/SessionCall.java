package io.tensorflux.internal.capi;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

import org.bytedeco.javacpp.PointerPointer;
import org.jspecify.annotations.Nullable;
import org.tensorflow.internal.c_api.TF_Buffer;
import org.tensorflow.internal.c_api.TF_Operation;
import org.tensorflow.internal.c_api.TF_Output;
import org.tensorflow.internal.c_api.TF_Tensor;
import org.tensorflow.proto.DeviceStepStats;
import org.tensorflow.proto.NodeExecStats;
import org.tensorflow.proto.RunMetadata;
import org.tensorflow.proto.RunOptions;
import org.tensorflow.proto.StepStats;

import io.tensorflux.SessionOptions;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import io.tensorflux.internal.capi.LoopPlacement.Place;
import io.tensorflux.internal.graph.GraphCall;
import io.tensorflux.internal.graph.GraphKind;
import io.tensorflux.internal.graph.GraphTraits;
import io.tensorflux.internal.graph.SkippingControl;
import io.tensorflux.spi.CallControl;

import static org.tensorflow.internal.c_api.global.tensorflow.TFE_NewTensorHandle;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_DeleteBuffer;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_DeleteTensor;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_NewBuffer;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_SessionRun;

/**
 * A session run whose feeds and fetches are resolved. Its {@link ExecutionPolicy} decides
 * on which threads each call runs.
 */
public final class SessionCall implements GraphCall {

	private final NativeSession owner;

	private final Endpoints endpoints;

	private final GraphKind kind;

	private final ExecutionPolicy policy;

	/**
	 * Null for a graph that neither loops nor waits. Otherwise the last feed is its slot.
	 */
	private final @Nullable StopSwitch stopSwitch;

	private final LoopPlacement placement;

	private final VirtualCallers virtualCallers;

	private final boolean reusesInputs;

	/** Whether a failed call may be run again, because the graph changes no state. */
	private final boolean isRepeatable;

	/** The inputs of an earlier call, unless a call is using them. */
	private final AtomicReference<@Nullable SpareInputs> spare = new AtomicReference<>();

	private volatile boolean hasRun;

	SessionCall(NativeSession owner, Endpoints endpoints, GraphTraits graph, @Nullable StopSwitch stopSwitch) {
		SessionOptions options = owner.runtime.options();
		// With this option any graph may use XLA, which needs a deep stack and keeps
		// inputs.
		GraphTraits traits = options.xla() ? new GraphTraits(graph.kind(), false, false) : graph;
		this.owner = owner;
		this.endpoints = endpoints;
		this.kind = traits.kind();
		this.policy = new ExecutionPolicy(traits, options.timeout(), NativeRuntime.CORES);
		this.stopSwitch = stopSwitch;
		this.placement = new LoopPlacement(owner, traits);
		this.virtualCallers = new VirtualCallers(owner.runtime, true);
		this.isRepeatable = graph.keepsNoInput();
		this.reusesInputs = traits.keepsNoInput() && stopSwitch == null;
	}

	@Override
	public List<Tensor> call(List<List<Tensor>> parts, CallControl control) {
		StopSwitch stoppable = this.stopSwitch;
		if (stoppable != null) {
			return call(parts, control,
					frame -> runStoppable(frame, stoppable, ExecutionPolicy.inputBytes(parts), control));
		}
		return this.virtualCallers.call(() -> ExecutionPolicy.inputBytes(parts), control,
				() -> call(parts, control, frame -> runStraight(frame, parts, control)));
	}

	@Override
	public StepStats profile(List<Tensor> arguments, Duration timeout) {
		CallControl control = CallControl.within(timeout);
		StopSwitch stoppable = this.stopSwitch;
		StepStats.Builder stats = NativeBytes
			.read(RunMetadata.parser(), (metadata, status) -> call(List.of(arguments), control,
					(stoppable != null) ? frame -> runStoppable(frame, stoppable, 0, control, Report.times(metadata))
							: frame -> runAt(Place.MAIN_POOL, frame, timeout, Report.times(metadata))))
			.getStepStats()
			.toBuilder();
		for (DeviceStepStats.Builder device : stats.getDevStatsBuilderList()) {
			List<NodeExecStats> own = device.getNodeStatsList()
				.stream()
				.filter(op -> !op.getNodeName().contains(StopSwitch.PREFIX))
				.toList();
			device.clearNodeStats().addAllNodeStats(own);
		}
		return stats.build();
	}

	/** See {@link NativeSession#runOnce}. */
	List<EagerHandle> runOnce(List<?> values, Duration timeout) {
		NativeRuntime runtime = this.owner.runtime;
		CallFrame frame = new CallFrame(1 + Math.max(values.size(), this.endpoints.fetchCount()));
		NativeStatus status = frame.status;
		List<TF_Tensor> tensors = new ArrayList<>();
		try {
			for (Object value : values) {
				tensors.add((value instanceof EagerHandle handle) ? handle.resolve(status)
						: runtime.use(() -> NativeTensors.copyIn((Tensor) value, runtime.context, status)));
				frame.setInput(tensors.size() - 1, tensors.get(tensors.size() - 1));
			}
			MemoryGuard.loading(() -> runAt(Place.MAIN_POOL, frame, timeout, Report.NONE));
			for (int i = 0; i < this.endpoints.fetchCount(); i++) {
				tensors.add(new TF_Tensor(frame.takeOutput(i)));
			}
			return tensors.stream()
				.skip(values.size())
				.map(tensor -> new EagerHandle(runtime, status.check(TFE_NewTensorHandle(tensor, status.pointer))))
				.toList();
		}
		finally {
			tensors.forEach(tensor -> TF_DeleteTensor(tensor));
			frame.free();
		}
	}

	/** Makes a call that must not wait for a thread of the pool. */
	void callOnThisThread(List<Tensor> arguments) {
		call(List.of(arguments), CallControl.NONE, frame -> run(frame, this.owner.inline, null));
	}

	void free() {
		Optional.ofNullable(this.spare.getAndSet(null)).ifPresent(SpareInputs::free);
	}

	/** Copies the arguments into a frame, runs it, and copies the results out. */
	private List<Tensor> call(List<List<Tensor>> parts, CallControl control, Consumer<CallFrame> run) {
		List<Tensor> arguments = parts.get(0);
		boolean reuses = this.reusesInputs && parts.size() == 1;
		NativeRuntime runtime = this.owner.runtime;
		int fetchCount = this.endpoints.fetchCount();
		TF_Tensor[] tensors = new TF_Tensor[arguments.size() + fetchCount];
		this.owner.enter();
		CallFrame frame = null;
		SpareInputs reused = reuses ? this.spare.getAndSet(null) : null;
		try {
			frame = runtime.borrowFrame(Math.max(this.endpoints.feedCount(), fetchCount));
			if (reused != null && !reused.fill(arguments, frame)) {
				reused.free();
				reused = null;
			}
			for (int i = 0; reused == null && i < arguments.size(); i++) {
				tensors[i] = NativeTensors.copyIn(column(parts, i), runtime.context, frame.status);
				frame.setInput(i, tensors[i]);
			}
			if (reused == null && reuses && SpareInputs.suit(arguments)) {
				reused = new SpareInputs(arguments, Arrays.copyOf(tensors, arguments.size()));
				Arrays.fill(tensors, null);
			}
			try {
				run.accept(frame);
			}
			finally {
				for (int i = 0; i < fetchCount; i++) {
					tensors[arguments.size() + i] = new TF_Tensor(frame.takeOutput(i));
				}
			}
			Tensor[] results = new Tensor[fetchCount];
			for (int i = 0; i < results.length; i++) {
				results[i] = control.skips(i) ? SkippingControl.SKIPPED
						: NativeTensors.copyOut(tensors[arguments.size() + i], control);
			}
			return List.of(results);
		}
		finally {
			for (TF_Tensor tensor : tensors) {
				if (tensor != null) {
					TF_DeleteTensor(tensor);
				}
			}
			if (reused != null && !this.spare.compareAndSet(null, reused)) {
				reused.free();
			}
			if (frame != null) {
				runtime.returnFrame(frame);
			}
			this.owner.gate.exit();
		}
	}

	/**
	 * A graph without loops or waits cannot be stopped, so a late call fails afterwards.
	 */
	private void runStraight(CallFrame frame, List<List<Tensor>> parts, CallControl control) {
		NativeRuntime runtime = this.owner.runtime;
		long bytes = ExecutionPolicy.inputBytes(parts);
		ExecutionPolicy.Decision decision = this.policy.decide(bytes, parts.size() > 1);
		boolean heavy = !decision.quick() && !decision.pool() && runtime.heavyPermits.tryAcquire();
		boolean pool = !decision.quick() && !heavy;
		// TensorFlow spreads each op over its threads on any thread, so this only tells
		// other back ends.
		boolean spreads = !decision.quick() && runtime.cores.enter(runtime);
		boolean firstRun = !this.hasRun;
		long start = System.nanoTime();
		try {
			run(frame, pool ? null : this.owner.inline, null);
		}
		finally {
			if (heavy) {
				runtime.heavyPermits.release();
			}
			if (!decision.quick()) {
				runtime.trimmer.working();
				runtime.cores.exit(spreads);
			}
		}
		long nanos = System.nanoTime() - start;
		this.policy.record(decision, bytes, parts.size() > 1, pool, nanos);
		if (firstRun) {
			// The first run mostly optimises the graph, and no timeout counts that.
			this.hasRun = true;
			return;
		}
		Duration timeout = runtime.options().timeout();
		if (!timeout.isZero() && Duration.ofNanos(nanos).compareTo(timeout) > 0
				&& Duration.ofNanos(nanos).compareTo(control.timeLimit()) > 0) {
			throw Deadline.timedOut(timeout);
		}
	}

	/** The first call that succeeds also shows which ops TensorFlow really runs. */
	private void runStoppable(CallFrame frame, StopSwitch stoppable, long inputBytes, CallControl control) {
		if (!this.placement.needsGraphs()) {
			runStoppable(frame, stoppable, inputBytes, control, Report.NONE);
			return;
		}
		TF_Buffer metadata = TF_NewBuffer();
		try {
			runStoppable(frame, stoppable, inputBytes, control, Report.graphs(metadata));
			this.placement.readGraphs(metadata);
		}
		finally {
			TF_DeleteBuffer(metadata);
		}
	}

	/** A loop waits until its model has a slot, and its place has a thread for it. */
	private void runStoppable(CallFrame frame, StopSwitch stoppable, long inputBytes, CallControl control,
			Report report) {
		Deadline deadline = this.owner.runtime.deadline(control);
		int slot = (this.kind == GraphKind.LOOPS) ? stoppable.takeSlot(deadline) : stoppable.tryTakeSlot();
		try {
			this.placement.run(inputBytes, report.metadata() != null, deadline,
					(place, timeout) -> runWatched(place, timeout, frame, stoppable, slot, deadline, report));
		}
		finally {
			stoppable.releaseSlot(slot);
		}
	}

	private void runWatched(Place place, Duration timeout, CallFrame frame, StopSwitch stoppable, int slot,
			Deadline deadline, Report report) {
		// On a pool the timeout is left to TensorFlow, which does not count the first
		// call's optimising of the graph. On the calling thread it cannot keep one.
		boolean onPool = place != Place.CALLING_THREAD;

		try {
			this.owner.runtime.watchdog.watch(onPool ? deadline.withoutTimeout() : deadline, () -> stoppable.stop(slot),
					() -> runInSlot(place, frame, slot, timeout, report));
		}
		catch (TfException failure) {
			if (!onPool || !this.isRepeatable || !StopSwitch.hidesCause(failure)) {
				throw failure;
			}
			// Run again without the switch, so that the failing op reports its own error.
			// The failed run has filled the report's buffer, and TensorFlow takes only an
			// empty one.
			runInSlot(place, frame, StopSwitch.NO_SLOT, timeout, Report.NONE);
		}
	}

	private void runInSlot(Place place, CallFrame frame, int slot, Duration timeout, Report report) {
		TF_Tensor input = NativeTensors.copyIn(Tensor.scalar(slot), this.owner.runtime.context, frame.status);
		try {
			frame.setInput(this.endpoints.feedCount() - 1, input);
			runAt(place, frame, timeout, report);
		}
		finally {
			TF_DeleteTensor(input);
		}
	}

	private void runAt(Place place, CallFrame frame, Duration timeout, Report report) {
		// TensorFlow takes a timeout of zero as none.
		TF_Buffer options = NativeBytes.buffer(report.options()
			.toBuilder()
			.setInterOpThreadPool(place.poolIndex)
			.setTimeoutInMs(timeout.isZero() ? 0 : Math.max(1, timeout.toMillis()))
			.build());
		try {
			this.owner.runtime.offload(() -> run(frame, options, report.metadata()));
		}
		catch (TfException failure) {
			throw (failure.code() == StatusCode.DEADLINE_EXCEEDED) ? Deadline.timedOut(timeout) : failure;
		}
		finally {
			TF_DeleteBuffer(options);
			this.owner.runtime.trimmer.working();
		}
	}

	/** Null options make TensorFlow use its pool. */
	private void run(CallFrame frame, @Nullable TF_Buffer options, @Nullable TF_Buffer metadata) {
		Endpoints at = this.endpoints;
		FloatMode.flushSubnormals();
		try {
			TF_SessionRun(this.owner.session, options, at.feeds(), frame.inputs, at.feedCount(), at.fetches(),
					frame.outputs, at.fetchCount(), at.targets(), at.targetCount(), metadata, frame.status.pointer);
		}
		finally {
			FloatMode.restore();
		}
		try {
			frame.status.check();
		}
		catch (TfException failure) {
			throw this.owner.cancelled ? Deadline.cancelledByClose() : MemoryGuard.explain(failure);
		}
	}

	private static List<Tensor> column(List<List<Tensor>> parts, int feed) {
		List<Tensor> column = new ArrayList<>(parts.size());
		parts.forEach(part -> column.add(part.get(feed)));
		return column;
	}

	/** What TensorFlow is asked to tell about a run, and where it writes that. */
	private record Report(RunOptions options, @Nullable TF_Buffer metadata) {

		static final Report NONE = new Report(RunOptions.getDefaultInstance(), null);

		static Report times(TF_Buffer metadata) {
			return new Report(RunOptions.newBuilder().setTraceLevel(RunOptions.TraceLevel.SOFTWARE_TRACE).build(),
					metadata);
		}

		static Report graphs(TF_Buffer metadata) {
			return new Report(RunOptions.newBuilder().setOutputPartitionGraphs(true).build(), metadata);
		}

	}

	/** The feeds, fetches and targets of a call, as native arrays. */
	record Endpoints(TF_Output feeds, int feedCount, TF_Output fetches, int fetchCount,
			PointerPointer<TF_Operation> targets, int targetCount) {
	}

}
