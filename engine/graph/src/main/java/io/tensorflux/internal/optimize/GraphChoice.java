package io.tensorflux.internal.optimize;

import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.Backend;
import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;
import io.tensorflux.internal.graph.GraphCall;
import io.tensorflux.spi.Optimization;
import io.tensorflux.spi.Precision;

/**
 * Picks among the faster graphs that passed their trial, one for few rows and one for a
 * batch, and reports on that.
 *
 * @param measures false if the user has named a back end, whose graph is then used
 * whatever its speed
 * @param notes gets the reasons why a graph is not used
 */
record GraphChoice(SavedGraph saved, GraphRace race, boolean measures, Set<String> notes) {

	/** A graph counts as slower below this speed-up. Closer times differ by chance. */
	private static final double SLOWER = 0.9;

	/**
	 * A lower precision is used for all calls or for none, so that batching changes no
	 * answer.
	 */
	Optional<Chosen> among(List<FasterGraph> passed, double tolerance) {
		List<FasterGraph> exact = passed.stream().filter(graph -> graph.precision() == Precision.FLOAT32).toList();
		FasterGraph alone = fastest(exact, GraphRace.Times::alone);
		FasterGraph batched = fastest(exact, GraphRace.Times::batch);
		FasterGraph narrow = passed.get(passed.size() - 1);
		if (narrow.precision() != Precision.FLOAT32) {
			GraphRace.Times own = this.race.of(narrow.call());
			double gain = Math.sqrt(this.race.of(callOf(alone)).alone() / own.alone()
					* this.race.of(callOf(batched)).batch() / own.batch());
			if (!this.measures || gain > 1) {
				requireWithinTolerance(narrow, tolerance);
				return Optional.of(new Chosen(narrow, narrow));
			}
			this.notes.add(String.format(Locale.ROOT, "%s is not used, since it was no faster, at %.2fx of float32",
					narrow.precision(), gain));
		}
		exact.stream()
			.filter(graph -> !graph.equals(alone) && !graph.equals(batched))
			.forEach(graph -> this.notes.add(String.format(Locale.ROOT,
					"on %s, it was slower, at %.2fx of the saved graph", Optimization.describe(graph.backend()),
					this.race.of(this.saved.call()).alone() / this.race.of(graph.call()).alone())));
		return (alone == null && batched == null) ? Optional.empty() : Optional.of(new Chosen(alone, batched));
	}

	/** Returns null if the saved graph is the one to use. */
	private @Nullable FasterGraph fastest(List<FasterGraph> graphs, ToDoubleFunction<GraphRace.Times> size) {
		ToDoubleFunction<FasterGraph> nanos = graph -> size.applyAsDouble(this.race.of(graph.call()));
		return graphs.stream()
			.min(Comparator.comparingDouble(nanos))
			.filter(graph -> !this.measures
					|| size.applyAsDouble(this.race.of(this.saved.call())) >= SLOWER * nanos.applyAsDouble(graph))
			.orElse(null);
	}

	private static void requireWithinTolerance(FasterGraph narrow, double tolerance) {
		if (narrow.deviation() > tolerance) {
			throw new ModelLoadException(StatusCode.FAILED_PRECONDITION,
					String.format(Locale.ROOT,
							"In %s its answers move by %.1e of their largest value, and its tolerance is %.1e.",
							narrow.precision(), narrow.deviation(), tolerance),
					"Raise the model's tolerance if that is acceptable, or set its optimize.precision to float32.",
					null);
		}
	}

	/** Returns the number of rows from which a call counts as a batch. */
	long manyRows(Chosen chosen) {
		return this.race.rowsAtWhichTheyMeet(callOf(chosen.alone), callOf(chosen.batched));
	}

	Optimization report(Chosen chosen, Function<FasterGraph, BackendPlan> plans) {
		FasterGraph alone = chosen.alone;
		FasterGraph batched = chosen.batched;
		List<FasterGraph> used = Stream.of(batched, alone).filter(Objects::nonNull).toList();
		Map<String, Integer> rewrites = new LinkedHashMap<>();
		for (FasterGraph graph : used) {
			BackendPlan plan = plans.apply(graph);
			plan.graph().counts().forEach((rewrite, count) -> rewrites.put(rewrite.label, count));
			if (plan.regions().size() > 1) {
				this.notes.add("it runs in %s regions, since only %s has the ops %s".formatted(plan.regions().size(),
						Optimization.describe(plan.host().name()), plan.opsLeftToHost()));
			}
		}
		GraphRace.Times before = this.race.of(this.saved.call());
		return new Optimization(true, Collections.unmodifiableMap(rewrites), used.get(0).precision(),
				new Optimization.Choice(backendOf(alone), before.alone() / this.race.of(callOf(alone)).alone()),
				new Optimization.Choice(backendOf(batched), before.batch() / this.race.of(callOf(batched)).batch()),
				used.stream().mapToDouble(FasterGraph::deviation).max().orElse(0), List.copyOf(this.notes));

	}

	private GraphCall callOf(@Nullable FasterGraph graph) {
		return (graph != null) ? graph.call() : this.saved.call();
	}

	private Backend backendOf(@Nullable FasterGraph graph) {
		return (graph != null) ? graph.backend() : this.saved.backends().get(0).name();
	}

	/** Null stands for the saved graph. */
	record Chosen(@Nullable FasterGraph alone, @Nullable FasterGraph batched) {
	}

}
