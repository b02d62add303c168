package io.tensorflux.internal.optimize;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;

import org.tensorflow.proto.StepStats;

import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import io.tensorflux.internal.graph.GraphCall;
import io.tensorflux.internal.graph.SkippingControl;
import io.tensorflux.spi.CallControl;

/**
 * Runs the regions of a mixed graph one after another, and hands their tensors on.
 *
 * @param arguments the names of the tensors that a call gives
 * @param results the names of the tensors that it gets
 * @param timeout the context's, which holds for all regions together
 */
record StagedCall(List<String> arguments, List<Stage> stages, List<String> results,
		Duration timeout) implements ExecutionBackend.Compiled, GraphCall {

	@Override
	public GraphCall call() {
		return this;
	}

	@Override
	public List<Tensor> call(List<List<Tensor>> parts, CallControl control) {
		Duration limit = control.timeLimit().isZero() ? this.timeout : control.timeLimit();
		InnerControl shared = new InnerControl(control, limit, System.nanoTime());
		List<Tensor> joined = (parts.size() == 1) ? parts.get(0)
				: IntStream.range(0, this.arguments.size())
					.mapToObj(i -> Tensor.concat(parts.stream().map(part -> part.get(i)).toList()))
					.toList();
		return shared.deliver(run(joined,
				(stage, inputs) -> stage.compiled.call()
					.call(List.of(inputs),
							new SkippingControl(shared, output -> isUnread(stage.outputs.get(output), control)))));
	}

	/** Tells whether neither the caller nor a stage reads that tensor. */
	private boolean isUnread(String tensor, CallControl control) {
		for (int i = 0; i < this.results.size(); i++) {
			if (!control.skips(i) && this.results.get(i).equals(tensor)) {
				return false;
			}
		}
		return this.results.contains(tensor) && this.stages.stream().noneMatch(stage -> stage.inputs.contains(tensor));
	}

	@Override
	public StepStats profile(List<Tensor> values, Duration limit) {
		StepStats.Builder stats = StepStats.newBuilder();
		run(values, (stage, inputs) -> {
			stats.mergeFrom(stage.compiled.call().profile(inputs, limit));
			return stage.compiled.call().call(List.of(inputs), CallControl.within(limit));
		});
		return stats.build();
	}

	@Override
	public Optional<String> whyNotInPrecision(List<Tensor> values) {
		List<Optional<String>> reasons = new ArrayList<>();
		run(values, (stage, inputs) -> {
			if (stage.isGuest) {
				reasons.add(stage.compiled.whyNotInPrecision(inputs));
			}
			return stage.compiled.call().call(List.of(inputs), CallControl.NONE);
		});
		return reasons.contains(Optional.empty()) ? Optional.empty() : reasons.get(0);
	}

	@Override
	public void settle() {
		this.stages.forEach(stage -> stage.compiled.settle());
	}

	@Override
	public void close() {
		this.stages.forEach(stage -> stage.compiled.close());
	}

	private List<Tensor> run(List<Tensor> given, BiFunction<Stage, List<Tensor>, List<Tensor>> runStage) {
		Map<String, Tensor> values = new HashMap<>();
		BiConsumer<List<String>, List<Tensor>> keep = (names, tensors) -> IntStream.range(0, names.size())
			.forEach(i -> values.put(names.get(i), tensors.get(i)));
		Function<List<String>, List<Tensor>> find = names -> names.stream()
			.map(name -> Objects.requireNonNull(values.get(name)))
			.toList();
		keep.accept(this.arguments, given);
		for (Stage stage : this.stages) {
			List<Tensor> inputs = find.apply(stage.inputs);
			if (stage.isGuest && inputs.stream().anyMatch(input -> input.size() == 0)) {
				throw new TfException(StatusCode.ABORTED, "Only the saved graph takes an empty tensor.", "");
			}
			keep.accept(stage.outputs, runStage.apply(stage, inputs));
		}
		return find.apply(this.results);
	}

	/** A compiled region. It does not keep the graph, which holds the small weights. */
	record Stage(ExecutionBackend.Compiled compiled, List<String> inputs, List<String> outputs, boolean isGuest) {
	}

}
