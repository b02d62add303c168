package io.tensorflux.train;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;

/** Measures the loss and the metrics on batches that the model is not trained on. */
record Validation(GraphFunction evaluate, Supplier<? extends Stream<Tensors>> batches, List<Metric> metrics) {

	static final String LOSS = "loss";

	Map<String, Double> run() {
		List<Tensor> labels = new ArrayList<>();
		List<Tensor> scores = new ArrayList<>();
		double total = 0;
		long rows = 0;
		try (Stream<Tensors> all = this.batches.get()) {
			for (Iterator<Tensors> each = all.iterator(); each.hasNext();) {
				Tensors batch = each.next();
				Tensors outputs = call(this.evaluate, batch);
				int count = (batch.size() == 0 || batch.get(0).rank() == 0) ? 1 : batch.get(0).dim(0);
				total += loss(this.evaluate, outputs) * count;
				rows += count;
				if (!this.metrics.isEmpty()) {
					labels.add(outputs.get("labels"));
					scores.add(outputs.get("scores"));
				}
			}
		}
		if (rows == 0) {
			throw new InvalidInputException("The validation has no rows.",
					"Give it a new stream with at least one batch each time.");
		}
		Map<String, Double> results = new LinkedHashMap<>(Map.of(LOSS, total / rows));
		this.metrics.forEach(metric -> results.put(metric.name().toLowerCase(Locale.ROOT),
				metric.of(Tensor.concat(labels), Tensor.concat(scores))));
		return Collections.unmodifiableMap(results);
	}

	static Tensors call(GraphFunction function, Tensors batch) {
		boolean named = function.signature().inputs().stream().anyMatch(input -> batch.names().contains(input.name()));
		return named ? function.call(batch) : function.call(batch.values().toArray(Tensor[]::new));
	}

	static double loss(GraphFunction function, Tensors outputs) {
		int position = Math.max(0, outputs.names().indexOf(LOSS));
		if (outputs.size() == 0 || outputs.get(position).size() != 1) {
			throw new InvalidInputException("The function '" + function.name() + "' returns no loss.",
					"Return one number, first or under the name loss.");
		}
		return outputs.get(position).cast(DType.FLOAT64).toDouble();
	}

}
