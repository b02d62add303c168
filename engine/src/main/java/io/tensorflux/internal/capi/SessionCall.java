package io.tensorflux.internal.capi;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;

import org.bytedeco.javacpp.PointerPointer;
import org.jspecify.annotations.Nullable;
import org.tensorflow.internal.c_api.TF_Operation;
import org.tensorflow.internal.c_api.TF_Output;
import org.tensorflow.internal.c_api.TF_Tensor;

import io.tensorflux.Tensor;
import io.tensorflux.TfException;

import static org.tensorflow.internal.c_api.global.tensorflow.TF_DeleteTensor;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_SessionRun;

/**
 * A session run whose feeds and fetches are resolved. It learns up to what size of input
 * it is cheap, and runs those calls on the calling thread.
 */
public final class SessionCall {

	/**
	 * Below this, handing the call to the pool costs more than running ops side by side
	 * can gain.
	 */
	private static final long CHEAP_NANOS = 500_000;

	/**
	 * Slow calls in a row after which a size no longer counts as cheap. One alone may be
	 * a busy machine.
	 */
	private static final int PATIENCE = 8;

	private final NativeSession owner;

	private final TF_Output feeds;

	private final int feedCount;

	private final TF_Output fetches;

	private final int fetchCount;

	private final PointerPointer<TF_Operation> targets;

	private final int targetCount;

	private final Pace pace;

	private final boolean pure;

	/** The inputs of an earlier call, unless a call is using them. */
	private final AtomicReference<@Nullable SpareInputs> spare = new AtomicReference<>();

	private final AtomicInteger slowCalls = new AtomicInteger();

	private volatile long cheapBytes = -1;

	SessionCall(NativeSession owner, TF_Output feeds, int feedCount, TF_Output fetches, int fetchCount,
			PointerPointer<TF_Operation> targets, int targetCount, Pace pace, boolean pure) {
		this.pure = pure;
		this.owner = owner;
		this.feeds = feeds;
		this.feedCount = feedCount;
		this.fetches = fetches;
		this.fetchCount = fetchCount;
		this.targets = targets;
		this.targetCount = targetCount;
		this.pace = pace;
	}

	/**
	 * Tells whether a call with that many bytes of input would stay on the calling
	 * thread.
	 */
	public boolean isCheap(long bytes) {
		return bytes <= this.cheapBytes;
	}

	/** Takes one argument for each feed, of the feed's type. */
	public List<Tensor> call(List<Tensor> arguments) {
		NativeRuntime runtime = this.owner.runtime;
		TF_Tensor[] tensors = new TF_Tensor[this.feedCount + this.fetchCount];
		this.owner.enter();
		Frame frame = null;
		SpareInputs reused = this.pure ? this.spare.getAndSet(null) : null;
		try {
			frame = runtime.borrowFrame(Math.max(this.feedCount, this.fetchCount));
			if (reused != null && !reused.fill(arguments, frame)) {
				reused.free();
				reused = null;
			}
			long bytes = 0;
			for (int i = 0; i < this.feedCount; i++) {
				if (reused == null) {
					tensors[i] = NativeTensors.copyIn(arguments.get(i), runtime.context, frame.status);
					frame.setInput(i, tensors[i]);
				}
				bytes += arguments.get(i).byteSize() + arguments.get(i).size();
			}
			if (reused == null && this.pure && SpareInputs.suit(arguments)) {
				reused = new SpareInputs(arguments, Arrays.copyOf(tensors, this.feedCount));
				Arrays.fill(tensors, null);
			}
			run(frame, bytes, tensors);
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

	void free() {
		Optional.ofNullable(this.spare.getAndSet(null)).ifPresent(SpareInputs::free);
	}

	private void run(Frame frame, long bytes, TF_Tensor[] tensors) {
		boolean inline = isCheap(bytes);
		long start = System.nanoTime();
		TF_SessionRun(this.owner.session, inline ? this.owner.inline : this.owner.pooled, this.feeds, frame.inputs,
				this.feedCount, this.fetches, frame.outputs, this.fetchCount, this.targets, this.targetCount, null,
				frame.status.pointer);
		for (int i = 0; i < this.fetchCount; i++) {
			tensors[this.feedCount + i] = new TF_Tensor(frame.takeOutput(i));
		}
		try {
			frame.status.check();
		}
		catch (TfException failure) {
			throw this.owner.explain(failure);
		}
		if (this.pace == Pace.STRAIGHT) {
			learn(bytes, inline, System.nanoTime() - start <= CHEAP_NANOS);
		}
	}

	private void learn(long bytes, boolean inline, boolean quick) {
		if (quick && !inline) {
			this.cheapBytes = bytes;
		}
		else if (quick && this.slowCalls.get() > 0) {
			this.slowCalls.set(0);
		}
		else if (!quick && inline && this.slowCalls.incrementAndGet() >= PATIENCE) {
			this.slowCalls.set(0);
			this.cheapBytes = bytes / 2 - 1;
		}
	}

}
