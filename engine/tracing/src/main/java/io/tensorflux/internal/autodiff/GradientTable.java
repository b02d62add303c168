package io.tensorflux.internal.autodiff;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.Output;

import io.tensorflux.internal.support.Shapes;
import io.tensorflux.internal.trace.RecordedOp;

/**
 * The gradient rule of each op. TensorFlow's own are not used: some are missing, and some
 * abort the process on int64 axes.
 * <p>
 * TF Java's framework module is not used for training either, because its optimisers need
 * a graph with reference variables.
 */
final class GradientTable {

	static final GradientTable ALL = new GradientTable();

	final Map<String, Rule> byType = new HashMap<>();

	private GradientTable() {
		ElementwiseGradients.addTo(this);
		ArrayGradients.addTo(this);
		NetworkGradients.addTo(this);
	}

	/** Returns the gradients that the op's rule gives, in the order of its inputs. */
	static Map<Integer, Output<?>> apply(BackwardStep step) {
		RecordedOp node = step.node;
		Rule rule = NestedGradients.find(node).orElse(ALL.byType.get(node.opType()));
		if (rule == null) {
			throw step.unsupported(node.opType().equals("PreventGradient")
					? ": " + node.attribute("message").getS().toStringUtf8() : "");
		}
		if (node.inputs().stream().anyMatch(input -> Shapes.text(input.dataType()).startsWith("complex"))) {
			throw step.unsupported(" for complex numbers");
		}
		return new TreeMap<>(rule.apply(step));
	}

	/**
	 * Returns gradients by the position of the input. One that is left out is
	 * unconnected.
	 */
	@FunctionalInterface
	interface Rule {

		Map<Integer, Output<?>> apply(BackwardStep step);

	}

	static Map<Integer, Output<?>> positions(List<Output<?>> gradients) {
		return IntStream.range(0, gradients.size())
			.boxed()
			.collect(Collectors.toMap(position -> position, gradients::get));
	}

	/**
	 * Adds a rule for all inputs at once. Here and below, spaces separate the op types.
	 */
	void all(String types, Rule rule) {
		Pattern.compile(" ").splitAsStream(types).forEach(type -> this.byType.put(type, rule));
	}

	/** Adds a rule for the input at one position, which gives null for no gradient. */
	void each(String types, BiFunction<BackwardStep, Integer, @Nullable Output<?>> rule) {
		all(types, step -> {
			Map<Integer, Output<?>> gradients = new HashMap<>();
			step.wanted().forEach(position -> gradients.compute(position, (key, none) -> rule.apply(step, key)));
			return gradients;
		});
	}

	/** Adds the rule of an op with one floating-point input. */
	void only(String types, Function<BackwardStep, Output<?>> rule) {
		each(types, (step, position) -> rule.apply(step));
	}

	/**
	 * Adds two ops that undo each other, given the same further inputs and attributes.
	 */
	void inverses(String first, String second) {
		only(first + " " + second, step -> {
			Output<?>[] inputs = step.node.inputs().toArray(Output<?>[]::new);
			inputs[0] = step.dy();
			return step.sibling(step.node.opType().equals(first) ? second : first, inputs).first();
		});
	}

	/** Adds an op that broadcasts. Its rule gives a gradient in the output's shape. */
	void broadcasting(String types, BiFunction<BackwardStep, Integer, Output<?>> rule) {
		each(types, (step, position) -> step.unbroadcast(rule.apply(step, position), step.x(position)));
	}

}
