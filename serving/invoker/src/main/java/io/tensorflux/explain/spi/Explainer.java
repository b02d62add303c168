package io.tensorflux.explain.spi;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;

import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.explain.internal.Baselines;
import io.tensorflux.explain.internal.DefaultExplainer;
import io.tensorflux.serving.Explanation;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.spi.InputSpecs;

/**
 * Explains the answers of one function, whose version the caller holds. Its runs wait in
 * the streams' line of the function's queue, and no interceptor hears of them. It is safe
 * to use from many threads.
 */
public interface Explainer {

	/**
	 * Makes an explainer. It may read the version's files, so keep it off event loops.
	 * @param baseline one row, or null for the version's own
	 * @throws TfException if the function cannot be explained, or has no baseline
	 */
	static Explainer of(GraphFunction function, @Nullable Tensors baseline, ExplainedValue value) {
		return new DefaultExplainer(function, baseline, value);
	}

	/** Throws if it is known before any call that the function cannot be explained. */
	static void check(GraphFunction function, ExplainedValue value) {
		DefaultExplainer.checkedOutput(function, value);
	}

	/** Reads a baseline that is written as one row of {@code instances}. */
	static Tensors readBaseline(JsonBody row, InputSpecs inputs) {
		return Baselines.read(row, inputs);
	}

	/** Reads a baseline from a file that holds such a row. */
	static Tensors readBaseline(Path file, InputSpecs inputs) {
		return Baselines.read(file, inputs);
	}

	/**
	 * Explains rows in their order, and blocks meanwhile. An interrupt cancels it. It
	 * throws for a failure that is no single row's.
	 * @param options gives the deadline for all rows together
	 * @param start when that deadline began, by {@link System#nanoTime()}
	 * @param results gets each row's result, which throws if that row has no explanation
	 */
	void explain(List<CallInput> rows, CallOptions options, long start,
			Consumer<Supplier<Explanation<Tensors>>> results);

	/** As {@link #explain}, but the first row without an explanation ends it. */
	default void explainAll(List<CallInput> rows, CallOptions options, long start,
			Consumer<Explanation<Tensors>> explanations) {
		AtomicInteger done = new AtomicInteger();
		explain(rows, options, start, result -> {
			String where = (rows.size() > 1) ? "Row " + done.getAndIncrement() + ": " : "";
			try {
				explanations.accept(result.get());
			}
			catch (InvalidInputException bad) {
				throw new InvalidInputException(where + bad.problem(), bad.fix());
			}
		});
	}

}
