package io.tensorflux.serving;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * An answer, and how much each feature of its row moved one number of it away from the
 * baseline's. A feature is an input, or an element of a vector of up to 64 values, such
 * as {@code history[3]}.
 * <p>
 * A feature of a {@code tf.Example} is one too. A longer vector, a matrix, and an input
 * whose length differs from the baseline's are each one feature. Up to 1,024 features may
 * differ from the baseline's, and those that do not get zero. Give an input that has a
 * default in both rows or in neither, since each combination needs its own graph, and a
 * version allows 128. A client's method may also return a {@code Mono} or a future of an
 * explanation, or a {@code List} or {@code Flux} for many rows.
 *
 * @param <T> the type of the answer
 * @param answer what the model answers for the row
 * @param version the model's version that gave the answer and all the attributions
 * @param output the name of the output that is explained
 * @param index the element of that output, counted from 0 within the row
 * @param value that element for the row
 * @param baselineValue that element for the baseline
 * @param attributions each feature's Shapley value, the largest in size first. They add
 * up to {@code value - baselineValue}.
 * @param errors the standard error of each attribution if they were sampled, and nothing
 * if they are exact
 */
public record Explanation<T>(T answer, long version, String output, int index, double value, double baselineValue,
		Map<String, Double> attributions, Map<String, Double> errors) {

	/** Keeps unmodifiable copies of the maps, in their order. */
	public Explanation {
		attributions = Collections.unmodifiableMap(new LinkedHashMap<>(attributions));
		errors = Collections.unmodifiableMap(new LinkedHashMap<>(errors));
	}

}
