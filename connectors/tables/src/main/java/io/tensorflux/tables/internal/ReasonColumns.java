package io.tensorflux.tables.internal;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.explain.spi.ExplainedValue;
import io.tensorflux.explain.spi.Explainer;
import io.tensorflux.serving.Explanation;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;

/**
 * Adds the strongest reasons to each row's answer, as if they were further outputs.
 *
 * @param baseline a file with one row of JSON, or null for the version's baseline
 * @param output as in {@link ExplainedValue}
 * @param index as in {@link ExplainedValue}
 */
public record ReasonColumns(@Nullable Path baseline, @Nullable String output, @Nullable Integer index) {

	private static final int REASONS = 3;

	/** Returns a function's outputs, and then those of the reasons if there are any. */
	public static List<TensorSpec> outputs(GraphFunction function, @Nullable ReasonColumns reasons) {
		List<TensorSpec> outputs = new ArrayList<>(function.signature().outputs());
		if (reasons != null) {
			for (int place = 1; place <= REASONS; place++) {
				add(outputs, "reason_" + place, DType.STRING);
				add(outputs, "reason_" + place + "_attribution", DType.FLOAT64);
			}
			add(outputs, "attribution_error", DType.FLOAT64);
			add(outputs, "baseline_value", DType.FLOAT64);
			add(outputs, "model_version", DType.INT64);
		}
		return outputs;
	}

	private static void add(List<TensorSpec> outputs, String name, DType type) {
		if (outputs.stream().anyMatch(output -> output.name().equals(name))) {
			add(outputs, name + "_explained", type);
		}
		else {
			outputs.add(TensorSpec.of(name, type, -1));
		}
	}

	/** Returns what answers rows with all those outputs, and without a deadline. */
	Function<List<CallInput>, List<CallOutput>> caller(GraphFunction function) {
		Explainer explainer = Explainer.of(function,
				(this.baseline == null) ? null
						: Explainer.readBaseline(this.baseline, Invoker.of(function).served(function).inputSpecs()),
				new ExplainedValue(this.output, this.index));
		List<String> names = outputs(function, this).stream().map(TensorSpec::name).toList();
		CallOptions options = CallOptions.streamed().withDeadline(Duration.ZERO);
		return rows -> {
			List<CallOutput> answers = new ArrayList<>();
			explainer.explain(rows, options, System.nanoTime(), result -> {
				CallInput row = rows.get(answers.size());
				try {
					answers.add(CallOutput.answered(row, withReasons(result.get(), names)));
				}
				catch (TfException unexplainable) {
					answers.add(CallOutput.failed(row, unexplainable));
				}
			});
			return answers;
		};
	}

	/** A feature without any effect is no reason, so its cells are empty and zero. */
	private static Tensors withReasons(Explanation<Tensors> explanation, List<String> names) {
		List<Tensor> cells = new ArrayList<>();
		names.subList(0, explanation.answer().size()).forEach(name -> cells.add(explanation.answer().get(name)));
		Iterator<Map.Entry<String, Double>> reasons = explanation.attributions().entrySet().iterator();
		double error = 0;
		for (int place = 0; place < REASONS; place++) {
			Map.Entry<String, Double> reason = reasons.hasNext() ? reasons.next() : Map.entry("", 0.0);
			cells.add(Tensor.scalar((reason.getValue() != 0) ? reason.getKey() : ""));
			cells.add(Tensor.scalar(reason.getValue()));
			error = Math.max(error, explanation.errors().getOrDefault(reason.getKey(), 0.0));
		}
		cells.addAll(List.of(Tensor.scalar(error), Tensor.scalar(explanation.baselineValue()),
				Tensor.scalar(explanation.version())));
		return Tensors.of(names, cells);
	}

}
