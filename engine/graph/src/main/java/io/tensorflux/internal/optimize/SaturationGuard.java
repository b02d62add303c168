package io.tensorflux.internal.optimize;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

import org.tensorflow.proto.StepStats;

import io.tensorflux.DType;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import io.tensorflux.internal.graph.GraphCall;
import io.tensorflux.internal.graph.SkippingControl;
import io.tensorflux.spi.CallControl;

/**
 * Leaves each call whose probabilities are saturated to the saved graph. On inputs unlike
 * those that it was trained on, a deep network can reach scores in the thousands, and the
 * probabilities that are not zero then depend on every last bit. A faster graph gets this
 * guard if its trial fails only on such answers.
 *
 * @param watched the results that the trial saw saturated. They are read even if the
 * caller does not want them, since other results may follow from them.
 */
record SaturationGuard(ExecutionBackend.Compiled guarded,
		Set<Integer> watched) implements ExecutionBackend.Compiled, GraphCall {

	/** A probability below this belongs to a score that is about 46 below the best. */
	private static final float VANISHING = 1e-20f;

	/**
	 * Tells whether a row of probabilities has one that vanishes, and yet is undecided
	 * between several.
	 */
	static boolean isSaturated(List<Tensor> answer) {
		return answer.stream()
			.filter(output -> output.type() == DType.FLOAT32 && output.rank() > 0)
			.anyMatch(output -> {
				float[] values = output.toFloatArray();
				int width = output.dim(output.rank() - 1);
				for (int start = 0; start < values.length; start += width) {
					if (isSaturated(values, start, start + width)) {
						return true;
					}
				}
				return false;
			});
	}

	private static boolean isSaturated(float[] values, int from, int to) {
		boolean vanishes = false;
		int aboveZero = 0;
		for (int i = from; i < to; i++) {
			if (values[i] < 0 || values[i] > 1) {
				return false;
			}
			vanishes |= values[i] < VANISHING;
			aboveZero += (values[i] > 0) ? 1 : 0;
		}
		return vanishes && aboveZero > 1;
	}

	/** Guards a graph that gave those answers in its trial. */
	static SaturationGuard of(ExecutionBackend.Compiled graph, List<List<Tensor>> answers) {
		return new SaturationGuard(graph,
				answers.stream()
					.flatMap(answer -> IntStream.range(0, answer.size())
						.filter(i -> isSaturated(List.of(answer.get(i))))
						.boxed())
					.collect(Collectors.toSet()));
	}

	@Override
	public GraphCall call() {
		return this;
	}

	@Override
	public List<Tensor> call(List<List<Tensor>> parts, CallControl control) {
		InnerControl inner = new InnerControl(control, control.timeLimit(), System.nanoTime());
		List<Tensor> answer = this.guarded.call()
			.call(parts, new SkippingControl(inner, result -> control.skips(result) && !this.watched.contains(result)));
		if (isSaturated(answer)) {
			throw new TfException(StatusCode.ABORTED, "Only the saved graph gives saturated probabilities.", "");
		}
		return inner.deliver(answer);
	}

	@Override
	public StepStats profile(List<Tensor> arguments, Duration timeout) {
		return this.guarded.call().profile(arguments, timeout);
	}

	@Override
	public Optional<String> whyNotInPrecision(List<Tensor> arguments) {
		return this.guarded.whyNotInPrecision(arguments);
	}

	@Override
	public void settle() {
		this.guarded.settle();
	}

	@Override
	public void close() {
		this.guarded.close();
	}

}
