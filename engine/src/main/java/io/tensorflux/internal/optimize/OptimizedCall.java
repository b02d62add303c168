package io.tensorflux.internal.optimize;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Set;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.StepStats;

import io.tensorflux.DType;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfException;
import io.tensorflux.internal.capi.SessionCall;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.Optimization;

/**
 * Runs a function's rewritten graph where that is known to be safe, and its original
 * otherwise. The original also takes a call that the rewritten graph fails, so errors
 * speak of the ops that the user wrote.
 */
public final class OptimizedCall {

	private static final Set<StatusCode> KERNEL_FAILURES = Set.of(StatusCode.INVALID_ARGUMENT, StatusCode.ABORTED,
			StatusCode.UNIMPLEMENTED, StatusCode.INTERNAL);

	private final SessionCall original;

	private final SessionCall rewritten;

	private final @Nullable Limits limits;

	private final Optimization report;

	OptimizedCall(SessionCall original, SessionCall rewritten, @Nullable Limits limits, Optimization report) {
		this.original = original;
		this.rewritten = rewritten;
		this.limits = limits;
		this.report = report;
	}

	/** Returns one that always runs the original. */
	public static OptimizedCall none(SessionCall original, String... reasons) {
		return new OptimizedCall(original, original, null, Optimization.none(List.of(reasons)));
	}

	/** Returns one for another function that has the same graph. */
	public OptimizedCall sharedWith(SessionCall otherOriginal) {
		return new OptimizedCall(otherOriginal, this.rewritten, this.limits, this.report);
	}

	public Optimization report() {
		return this.report;
	}

	/** See {@link SessionCall#call}. */
	public List<Tensor> call(List<List<Tensor>> parts, CallControl control) {
		if (takes(parts)) {
			try {
				return this.rewritten.call(parts, control);
			}
			catch (TfException failure) {
				if (failure.getClass() != TfException.class || !KERNEL_FAILURES.contains(failure.code())) {
					throw failure;
				}
			}
		}
		return this.original.call(parts, control);
	}

	public StepStats profile(List<Tensor> arguments, Duration timeout) {
		return (takes(List.of(arguments)) ? this.rewritten : this.original).profile(arguments, timeout);
	}

	public boolean isQuick(long bytes) {
		return ((this.limits != null) ? this.rewritten : this.original).isQuick(bytes);
	}

	private boolean takes(List<List<Tensor>> parts) {
		Limits known = this.limits;
		if (known == null || (parts.size() > 1 && !known.takesAnyNumberOfRows())) {
			return false;
		}
		for (List<Tensor> part : parts) {
			if (!known.allow(part)) {
				return false;
			}
		}
		return true;
	}

	/**
	 * The arguments for which the rewrites hold.
	 *
	 * @param arguments the types and shapes that the passes relied on. No argument may be
	 * empty.
	 * @param finiteOnly whether floats must be finite, since oneDNN's ReLU turns NaN into
	 * zero
	 */
	record Limits(List<TensorSpec> arguments, boolean finiteOnly) {

		boolean allow(List<Tensor> values) {
			for (int i = 0; i < values.size(); i++) {
				Tensor value = values.get(i);
				if (value.size() == 0 || !this.arguments.get(i).accepts(value)
						|| (this.finiteOnly && value.type() == DType.FLOAT32 && !isFinite(value))) {
					return false;
				}
			}
			return true;
		}

		boolean takesAnyNumberOfRows() {
			return this.arguments.stream()
				.map(TensorSpec::shape)
				.allMatch(shape -> shape.isUnknown() || (shape.numDimensions() > 0 && shape.get(0) < 0));
		}

		private static boolean isFinite(Tensor floats) {
			ByteBuffer values = floats.toBuffer();
			for (int at = 0; at < values.limit(); at += Float.BYTES) {
				if (!Float.isFinite(values.getFloat(at))) {
					return false;
				}
			}
			return true;
		}

	}

}
