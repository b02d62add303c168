package io.tensorflux.internal.optimize;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.StepStats;

import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import io.tensorflux.internal.graph.GraphCall;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.Optimization;

/**
 * Runs a function's faster graph where that is known to be safe, and its saved graph
 * otherwise. The saved graph also repeats each call that the faster one fails. That is
 * how the checks of {@link GuardPass} take effect, and why errors speak of the ops that
 * the user wrote.
 */
public record OptimizedCall(FunctionId id, GraphCall saved, @Nullable Routes routes, Optimization reportAtLoad) {

	/** These say that a call was stopped or is too large, whichever graph ran it. */
	private static final Set<StatusCode> LIMITS = Set.of(StatusCode.DEADLINE_EXCEEDED, StatusCode.CANCELLED,
			StatusCode.RESOURCE_EXHAUSTED, StatusCode.UNAVAILABLE);

	/** Returns one that always runs the saved graph. */
	public static OptimizedCall none(FunctionId id, GraphCall saved, String... reasons) {
		return new OptimizedCall(id, saved, null, Optimization.none(List.of(reasons)));
	}

	/** Returns one for another function that has the same graph. */
	public OptimizedCall sharedWith(FunctionId otherId, GraphCall otherSaved) {
		return new OptimizedCall(otherId, otherSaved, this.routes, this.reportAtLoad);
	}

	public Optimization report() {
		List<String> retired = fasterGraphs().map(graph -> graph.audit().reasonForRetiring())
			.filter(Objects::nonNull)
			.toList();
		return retired.isEmpty() ? this.reportAtLoad : Optimization.none(retired.subList(0, 1));
	}

	/** See {@link GraphCall#call}. */
	public List<Tensor> call(List<List<Tensor>> parts, CallControl control) {
		FasterGraph graph = fasterGraphFor(parts);
		if (graph != null) {
			try {
				List<Tensor> answer = graph.call().call(parts, control);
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
		FasterGraph graph = fasterGraphFor(List.of(arguments));
		if (graph != null) {
			try {
				return graph.call().profile(arguments, timeout);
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

	/** Counts the rows of a call by its first argument. */
	static long rows(List<List<Tensor>> parts) {
		long rows = 0;
		for (List<Tensor> part : parts) {
			rows += (part.isEmpty() || part.get(0).rank() == 0) ? 1 : part.get(0).dim(0);
		}
		return rows;
	}

	Stream<FasterGraph> fasterGraphs() {
		return (this.routes != null)
				? Stream.of(this.routes.forFewRows, this.routes.forManyRows).filter(Objects::nonNull) : Stream.empty();
	}

	private @Nullable FasterGraph fasterGraphFor(List<List<Tensor>> parts) {
		if (this.routes == null || this.routes.isRetired()) {
			return null;
		}
		FasterGraph graph = (rows(parts) < this.routes.manyRows) ? this.routes.forFewRows : this.routes.forManyRows;
		return (graph != null && this.routes.arguments.acceptJoined(parts)) ? graph : null;
	}

	/**
	 * Which faster graph takes which calls. Null stands for the saved graph.
	 *
	 * @param arguments the calls that either may take
	 * @param manyRows the number of rows from which the second one is used
	 */
	record Routes(DeclaredArguments arguments, @Nullable FasterGraph forFewRows, @Nullable FasterGraph forManyRows,
			long manyRows) {

		/** What shows one graph to be wrong is a reason to distrust the other too. */
		private boolean isRetired() {
			return isRetired(this.forFewRows) || isRetired(this.forManyRows);
		}

		private static boolean isRetired(@Nullable FasterGraph graph) {
			return graph != null && graph.audit().reasonForRetiring() != null;
		}

	}

}
