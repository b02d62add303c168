package io.tensorflux.internal.autodiff;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.Output;

import io.tensorflux.TraceException;
import io.tensorflux.internal.trace.RecordedOp;
import io.tensorflux.support.Shapes;

/**
 * The gradient rule of each op. TensorFlow's own are not used: some are missing, and some
 * abort the process on int64 axes.
 */
final class GradientTable {

	static final GradientTable ALL = new GradientTable();

	final Map<String, Rule> byType = new HashMap<>();

	private GradientTable() {
		ElementwiseGradients.addTo(this);
		ArrayGradients.addTo(this);
		SegmentGradients.addTo(this);
		NetworkGradients.addTo(this);
		ImageGradients.addTo(this);
	}

	static Rule find(RecordedOp node) {
		Rule rule = NestedGradients.find(node).orElse(ALL.byType.get(node.opType()));
		if (rule == null) {
			throw noGradient(node, node.opType().equals("PreventGradient")
					? ": " + node.attribute("message").getS().toStringUtf8() : "");
		}
		if (node.inputs()
			.stream()
			.map(input -> Shapes.text(input.dataType()))
			.anyMatch(type -> type.startsWith("complex"))) {
			throw noGradient(node, " for complex numbers");
		}
		return rule;
	}

	static TraceException noGradient(RecordedOp node, String detail) {
		return new TraceException(
				"The op %s, made at %s, has no gradient%s.".formatted(node.opType(), node.line(), detail),
				"Give it one with Autodiff.customGradient, or cut it off with tf.stopGradient.");
	}

	/**
	 * Returns gradients by the position of the input. One that is left out is
	 * unconnected.
	 */
	@FunctionalInterface
	interface Rule {

		Map<Integer, Output<?>> apply(BackwardStep step);

	}

	/** Returns the gradient of one input, or null if it has none. */
	@FunctionalInterface
	interface InputRule {

		@Nullable Output<?> apply(BackwardStep step, int position);

	}

	/**
	 * Adds a rule for all inputs at once. Here and below, spaces separate the op types.
	 */
	void all(String types, Rule rule) {
		Pattern.compile(" ").splitAsStream(types).forEach(type -> this.byType.put(type, rule));
	}

	void each(String types, InputRule rule) {
		all(types, step -> {
			Map<Integer, Output<?>> gradients = new HashMap<>();
			step.wanted()
				.forEach(position -> Optional.ofNullable(rule.apply(step, position))
					.ifPresent(gradient -> gradients.put(position, gradient)));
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
		Map.of(first, second, second, first)
			.forEach((type, inverse) -> only(type,
					step -> step
						.sibling(inverse,
								IntStream.range(0, step.inputCount())
									.mapToObj(i -> (i == 0) ? step.dy() : step.x(i))
									.toArray(Output<?>[]::new))
						.first()));
	}

	/** Adds an op that broadcasts. Its rule gives a gradient in the output's shape. */
	void broadcasting(String types, BiFunction<BackwardStep, Integer, Output<?>> rule) {
		each(types, (step, position) -> step.unbroadcast(rule.apply(step, position), step.x(position)));
	}

}
