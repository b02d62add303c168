package io.tensorflux.internal.capi;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;

import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import org.bytedeco.javacpp.PointerPointer;
import org.jspecify.annotations.Nullable;
import org.tensorflow.internal.c_api.TF_Buffer;
import org.tensorflow.internal.c_api.TF_Operation;
import org.tensorflow.internal.c_api.TF_Output;
import org.tensorflow.internal.c_api.TF_Tensor;
import org.tensorflow.proto.RunMetadata;
import org.tensorflow.proto.RunOptions;
import org.tensorflow.proto.StepStats;

import static org.tensorflow.internal.c_api.global.tensorflow.TF_DeleteBuffer;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_DeleteTensor;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_SessionRun;

/**
 * A session run whose feeds and fetches are resolved. If it may, it runs on the calling
 * thread where it was measured to be cheap, or no faster on the pool.
 */
public final class SessionCall {

	/**
	 * Below this, handing the call to the pool costs more than running ops side by side
	 * can gain.
	 */
	private final Cheapness single = new Cheapness(Duration.ofNanos(500_000));

	/**
	 * While batches form, other workers keep the other cores busy, so the pool gains
	 * less.
	 */
	private final Cheapness joined = new Cheapness(Duration.ofMillis(20));

	/** By the number of bits in the size of the input. */
	private final Map<Integer, PoolTrial> trials = new ConcurrentHashMap<>();

	private final NativeSession owner;

	private final TF_Output feeds;

	private final int feedCount;

	private final TF_Output fetches;

	private final int fetchCount;

	private final PointerPointer<TF_Operation> targets;

	private final int targetCount;

	private final boolean mayInline;

	private final boolean reusesInputs;

	/** The inputs of an earlier call, unless a call is using them. */
	private final AtomicReference<@Nullable SpareInputs> spare = new AtomicReference<>();

	SessionCall(NativeSession owner, TF_Output feeds, int feedCount, TF_Output fetches, int fetchCount,
			PointerPointer<TF_Operation> targets, int targetCount, boolean mayInline, boolean reusesInputs) {
		this.owner = owner;
		this.feeds = feeds;
		this.feedCount = feedCount;
		this.fetches = fetches;
		this.fetchCount = fetchCount;
		this.targets = targets;
		this.targetCount = targetCount;
		// With this option any graph may use XLA: see Program.usesXla.
		boolean xla = owner.runtime.options().xla();
		this.mayInline = mayInline && !xla;
		this.reusesInputs = reusesInputs && !xla;
	}

	/** Tells whether a call with that many bytes of input was measured to be cheap. */
	public boolean isCheap(long bytes) {
		return this.single.isCheap(bytes);
	}

	/** Takes one argument for each feed, of the feed's type. */
	public List<Tensor> call(List<Tensor> arguments) {
		return call(List.of(arguments), null, null);
	}

	/** Makes one call on several sets of arguments, joined along their first axis. */
	public List<Tensor> callJoined(List<List<Tensor>> parts) {
		return call(parts, null, null);
	}

	/** Makes a call on the pool, where a timeout of its own can stop it. */
	public List<Tensor> callWithin(List<Tensor> arguments, Duration timeout) {
		TF_Buffer options = NativeBytes.buffer(RunOptions.newBuilder().setTimeoutInMs(timeout.toMillis()).build());
		try {
			return call(List.of(arguments), options, null);
		}
		catch (TfException failure) {
			throw (failure.code() == StatusCode.DEADLINE_EXCEEDED) ? Deadline.timedOut(timeout) : failure;
		}
		finally {
			TF_DeleteBuffer(options);
		}
	}

	/** Makes a call in which each op is timed. */
	public StepStats profile(List<Tensor> arguments, Duration timeout) {
		TF_Buffer options = NativeBytes.buffer(RunOptions.newBuilder()
			.setTimeoutInMs(timeout.toMillis())
			.setTraceLevel(RunOptions.TraceLevel.SOFTWARE_TRACE)
			.build());
		try {
			return NativeBytes
				.read(RunMetadata.parser(), (metadata, status) -> call(List.of(arguments), options, metadata))
				.getStepStats();
		}
		finally {
			TF_DeleteBuffer(options);
		}
	}

	private List<Tensor> call(List<List<Tensor>> parts, @Nullable TF_Buffer options, @Nullable TF_Buffer metadata) {
		List<Tensor> arguments = parts.get(0);
		boolean reuses = this.reusesInputs && parts.size() == 1;
		NativeRuntime runtime = this.owner.runtime;
		TF_Tensor[] tensors = new TF_Tensor[this.feedCount + this.fetchCount];
		this.owner.enter();
		Frame frame = null;
		SpareInputs reused = reuses ? this.spare.getAndSet(null) : null;
		try {
			frame = runtime.borrowFrame(Math.max(this.feedCount, this.fetchCount));
			if (reused != null && !reused.fill(arguments, frame)) {
				reused.free();
				reused = null;
			}
			long bytes = 0;
			for (int i = 0; i < this.feedCount; i++) {
				for (List<Tensor> part : parts) {
					bytes += part.get(i).byteSize() + part.get(i).size();
				}
				if (reused == null) {
					tensors[i] = NativeTensors.copyIn(column(parts, i), runtime.context, frame.status);
					frame.setInput(i, tensors[i]);
				}
			}
			if (reused == null && reuses && SpareInputs.suit(arguments)) {
				reused = new SpareInputs(arguments, Arrays.copyOf(tensors, this.feedCount));
				Arrays.fill(tensors, null);
			}
			run(frame, (parts.size() == 1) ? this.single : this.joined, bytes, tensors, options, metadata);
			Tensor[] results = new Tensor[this.fetchCount];
			for (int i = 0; i < results.length; i++) {
				results[i] = NativeTensors.copyOut(tensors[this.feedCount + i]);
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

	private static List<Tensor> column(List<List<Tensor>> parts, int feed) {
		List<Tensor> column = new ArrayList<>(parts.size());
		parts.forEach(part -> column.add(part.get(feed)));
		return column;
	}

	void free() {
		Optional.ofNullable(this.spare.getAndSet(null)).ifPresent(SpareInputs::free);
	}

	private void run(Frame frame, Cheapness cheapness, long bytes, TF_Tensor[] tensors, @Nullable TF_Buffer options,
			@Nullable TF_Buffer metadata) {
		NativeRuntime runtime = this.owner.runtime;
		Duration timeout = runtime.options().timeout();
		boolean cheap = options == null && cheapness.isCheap(bytes);
		PoolTrial trial = (!cheap && options == null && this.mayInline)
				? this.trials.computeIfAbsent(Long.SIZE - Long.numberOfLeadingZeros(bytes),
						bits -> new PoolTrial(timeout, NativeRuntime.CORES))
				: null;
		int turn = (trial != null) ? trial.nextTurn() : 0;
		boolean heavy = trial != null && !trial.usesPool(turn) && runtime.heavyPermits.tryAcquire();
		long start = System.nanoTime();
		try {
			TF_SessionRun(this.owner.session,
					(cheap || heavy) ? this.owner.inline : Objects.requireNonNullElse(options, this.owner.pooled),
					this.feeds, frame.inputs, this.feedCount, this.fetches, frame.outputs, this.fetchCount,
					this.targets, this.targetCount, metadata, frame.status.pointer);
		}
		finally {
			if (heavy) {
				runtime.heavyPermits.release();
			}
		}
		for (int i = 0; i < this.fetchCount; i++) {
			tensors[this.feedCount + i] = new TF_Tensor(frame.takeOutput(i));
		}
		try {
			frame.status.check();
		}
		catch (TfException failure) {
			throw this.owner.explain(failure);
		}
		long nanos = System.nanoTime() - start;
		if (this.mayInline) {
			cheapness.learn(bytes, nanos);
		}
		if (trial != null) {
			trial.learn(turn, !heavy, nanos, bytes);
		}
		// TensorFlow heeds a timeout only on the pool.
		if ((cheap || heavy) && !timeout.isZero() && timeout.compareTo(Duration.ofNanos(nanos)) < 0) {
			throw Deadline.timedOut(timeout);
		}
	}

}
