package io.tensorflux.internal.optimize;

import java.time.Duration;
import java.util.List;
import java.util.Set;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.StepStats;

import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import io.tensorflux.internal.graph.GraphCall;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.Optimization;
import io.tensorflux.spi.Precision;

/**
 * Runs a function's faster graph where that is known to be safe, and its saved graph
 * otherwise. The saved graph also repeats each call that the faster one fails. That is
 * how the checks of {@link GuardPass} take effect, and why errors speak of the ops that
 * the user wrote.
 */
public record OptimizedCall(FunctionId id, GraphCall saved, @Nullable FasterGraph faster, Optimization reportAtLoad) {

	/** These say that a call was stopped or is too large, whichever graph ran it. */
	private static final Set<StatusCode> LIMITS = Set.of(StatusCode.DEADLINE_EXCEEDED, StatusCode.CANCELLED,
			StatusCode.RESOURCE_EXHAUSTED, StatusCode.UNAVAILABLE);

	/** Returns one that always runs the saved graph. */
	public static OptimizedCall none(FunctionId id, GraphCall saved, String... reasons) {
		return new OptimizedCall(id, saved, null, Optimization.none(List.of(reasons)));
	}

	/** Returns one for another function that has the same graph. */
	public OptimizedCall sharedWith(FunctionId otherId, GraphCall otherSaved) {
		return new OptimizedCall(otherId, otherSaved, this.faster, this.reportAtLoad);
	}

	public Optimization report() {
		String retired = (this.faster != null) ? this.faster.audit().reasonForRetiring() : null;
		return (retired != null) ? Optimization.none(List.of(retired)) : this.reportAtLoad;
	}

	/** See {@link GraphCall#call}. */
	public List<Tensor> call(List<List<Tensor>> parts, CallControl control) {
		FasterGraph graph = inUse();
		if (graph != null && graph.arguments().acceptJoined(parts)) {
			try {
				List<Tensor> answer = graph.compiled().call().call(parts, control);
				graph.audit().sample(this.id, this.saved, parts, answer);
				return answer;
			}
			catch (TfException failure) {
				if (!isGraphsOwn(failure)) {
					throw failure;
				}
			}
		}
		return this.saved.call(parts, control);
	}

	/** Times the ops of the graph that would answer these arguments. */
	public StepStats profile(List<Tensor> arguments, Duration timeout) {
		FasterGraph graph = inUse();
		if (graph != null && graph.arguments().accept(arguments)) {
			try {
				return graph.compiled().call().profile(arguments, timeout);
			}
			catch (TfException failure) {
				if (!isGraphsOwn(failure)) {
					throw failure;
				}
			}
		}
		return this.saved.profile(arguments, timeout);
	}

	/** Tells whether an op refused the call, as opposed to a limit or a shutdown. */
	static boolean isGraphsOwn(TfException failure) {
		return failure.getClass() == TfException.class && !LIMITS.contains(failure.code());
	}

	private @Nullable FasterGraph inUse() {
		return (this.faster != null && this.faster.audit().reasonForRetiring() == null) ? this.faster : null;
	}

	/**
	 * A rewritten graph that has passed its trial. Functions with one graph share it.
	 *
	 * @param arguments the calls that it may take
	 * @param audit watches its answers, and says whether it is still in use
	 */
	record FasterGraph(ExecutionBackend.Compiled compiled, DeclaredArguments arguments, LiveAudit audit,
			Precision precision, double speedUp, double deviation) {
	}

}
