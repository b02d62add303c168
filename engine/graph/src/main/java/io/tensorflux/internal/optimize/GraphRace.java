package io.tensorflux.internal.optimize;

import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

import io.tensorflux.ClosedException;
import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import io.tensorflux.internal.graph.GraphCall;
import io.tensorflux.internal.support.LoadPace;

/**
 * Times the saved graph and the faster ones in turns, on one call and on a batch of such
 * calls. All of them must be warm, and must answer that call.
 */
final class GraphRace {

	/**
	 * Each size is timed for this long, or for {@link #MAX_ROUNDS} turns of each graph.
	 */
	private static final long TIMING_NANOS = 40_000_000;

	private static final int MAX_ROUNDS = 25;

	/**
	 * A quick graph is called several times in a row, since its first call mostly refills
	 * the processor's caches.
	 */
	private static final long TURN_NANOS = 200_000;

	/**
	 * In a call that is quicker than this, Java code that is not compiled yet would
	 * decide the race.
	 */
	private static final long QUICK_NANOS = 100_000;

	private static final long COMPILING_NANOS = 200_000_000;

	private static final AtomicBoolean HAS_RUN_QUICK_CALLS = new AtomicBoolean();

	/**
	 * Unless the last graph is clearly ahead, each gets at least this many turns, since
	 * the machine may only have been busy.
	 */
	private static final int ROUNDS_IF_IN_DOUBT = 6;

	private static final double CLEARLY_AHEAD = 0.9;

	/** A batch has as many rows as take about this long, within the two limits. */
	private static final long BATCH_NANOS = 5_000_000;

	private static final int MIN_BATCH = 2;

	private static final int MAX_BATCH = 64;

	private final IdentityHashMap<GraphCall, Times> times = new IdentityHashMap<>();

	private final long rows;

	private final int copies;

	/** The graph that is expected to win comes last. */
	GraphRace(List<GraphCall> graphs, List<Tensor> arguments, TrialInputs inputs) {
		// The load rests only before each size, so that all graphs are timed alike.
		LoadPace.yieldToCalls();
		long[] alone = bestNanos(graphs, arguments);
		if (Arrays.stream(alone).min().orElseThrow() < QUICK_NANOS && !HAS_RUN_QUICK_CALLS.getAndSet(true)) {
			for (long end = System.nanoTime() + COMPILING_NANOS; System.nanoTime() - end < 0;) {
				alone = bestNanos(graphs, arguments);
			}
		}
		int wanted = (int) Math.max(MIN_BATCH,
				Math.min(MAX_BATCH, BATCH_NANOS / Arrays.stream(alone).min().orElseThrow()));
		LoadPace.yieldToCalls();
		Optional<long[]> batched = inputs.repeated(arguments, wanted).flatMap(batch -> tryBestNanos(graphs, batch));
		this.rows = OptimizedCall.rows(List.of(arguments));
		this.copies = batched.isPresent() ? wanted : 1;
		for (int i = 0; i < alone.length; i++) {
			this.times.put(graphs.get(i), new Times(alone[i], batched.orElse(alone)[i]));
		}
	}

	Times of(GraphCall graph) {
		return Objects.requireNonNull(this.times.get(graph));
	}

	/**
	 * Returns the number of rows from which the second graph is the faster, taking the
	 * time of each to grow in a straight line.
	 */
	long rowsAtWhichTheyMeet(GraphCall bestAlone, GraphCall bestInBatch) {
		double lead = Math.max(1, of(bestInBatch).alone - of(bestAlone).alone);
		double lag = Math.max(1, of(bestAlone).batch - of(bestInBatch).batch);
		return (long) Math.ceil((double) this.rows * (1 + (this.copies - 1) * lead / (lead + lag)));
	}

	/** A graph need not take a batch just because its first axis is open. */
	private static Optional<long[]> tryBestNanos(List<GraphCall> graphs, List<Tensor> batch) {
		try {
			return Optional.of(bestNanos(graphs, batch));
		}
		catch (ClosedException closed) {
			throw closed;
		}
		catch (TfException refused) {
			return Optional.empty();
		}
	}

	private static long[] bestNanos(List<GraphCall> graphs, List<Tensor> arguments) {
		long[] best = new long[graphs.size()];
		Arrays.fill(best, Long.MAX_VALUE);
		long end = System.nanoTime() + TIMING_NANOS;
		for (int round = 0; round < MAX_ROUNDS && (round == 0 || System.nanoTime() - end < 0
				|| (round < ROUNDS_IF_IN_DOUBT && isInDoubt(best))); round++) {
			for (int i = 0; i < best.length; i++) {
				best[i] = Math.min(best[i], turn(graphs.get(i), arguments));
			}
		}
		return best;
	}

	/** Returns the best time of a graph's calls in one turn. */
	private static long turn(GraphCall graph, List<Tensor> arguments) {
		long best = Long.MAX_VALUE;
		for (long spent = 0; spent < TURN_NANOS;) {
			long start = System.nanoTime();
			graph.call(List.of(arguments), GraphTrial.CONTROL);
			long nanos = Math.max(1, System.nanoTime() - start);
			best = Math.min(best, nanos);
			spent += nanos;
		}
		return best;
	}

	private static boolean isInDoubt(long[] nanos) {
		return Arrays.stream(nanos, 0, nanos.length - 1)
			.anyMatch(other -> nanos[nanos.length - 1] > CLEARLY_AHEAD * other);
	}

	/** The best nanoseconds of one graph. They are the same if it takes no batch. */
	record Times(double alone, double batch) {
	}

}
