package io.tensorflux.internal.bounds;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.StepStats;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.GraphCall;
import io.tensorflux.spi.CallControl;

/**
 * Runs a call on a graph without checks if its arguments are too small to reach the
 * limit, and otherwise on a copy that has them. A check takes a few microseconds, which
 * only a small call would notice.
 */
public final class SmallOrCheckedCall implements GraphCall {

	private final GraphCall unchecked;

	private final long safeSize;

	private final Supplier<GraphCall> makeChecked;

	private final AtomicBoolean isCold = new AtomicBoolean(true);

	private volatile @Nullable GraphCall checked;

	/**
	 * Takes the {@linkplain BoundsPass#safeSize safe size} of a graph that changes no
	 * state.
	 */
	public SmallOrCheckedCall(GraphCall unchecked, long safeSize, Supplier<GraphCall> makeChecked) {
		this.unchecked = unchecked;
		this.safeSize = safeSize;
		this.makeChecked = makeChecked;
	}

	@Override
	public List<Tensor> call(List<List<Tensor>> parts, CallControl control) {
		if (!isSmall(parts)) {
			return checked().call(parts, control);
		}
		List<Tensor> answer = this.unchecked.call(parts, control);
		if (this.isCold.get() && this.isCold.compareAndSet(true, false)) {
			// TensorFlow optimises a graph in its first run. The first call is slow
			// anyway,
			// and is a warm-up where a model is served.
			checked().call(parts, CallControl.within(control.timeLimit()));
		}
		return answer;
	}

	@Override
	public StepStats profile(List<Tensor> arguments, Duration timeout) {
		return (isSmall(List.of(arguments)) ? this.unchecked : checked()).profile(arguments, timeout);
	}

	private GraphCall checked() {
		GraphCall made = this.checked;
		return (made != null) ? made : makeOnce();
	}

	private synchronized GraphCall makeOnce() {
		GraphCall made = Objects.requireNonNullElseGet(this.checked, this.makeChecked);
		this.checked = made;
		return made;
	}

	/** A text may be split into a word for each of its bytes. */
	private boolean isSmall(List<List<Tensor>> parts) {
		for (int input = 0; input < parts.get(0).size(); input++) {
			long size = 0;
			for (List<Tensor> part : parts) {
				Tensor argument = part.get(input);
				if (argument.size() == 0) {
					return false;
				}
				size += argument.size() + ((argument.type() == DType.STRING) ? argument.byteSize() : 0);
			}
			if (size > this.safeSize) {
				return false;
			}
		}
		return true;
	}

}
