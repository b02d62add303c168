package io.tensorflux.internal.autodiff;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.Output;

import io.tensorflux.TraceException;
import io.tensorflux.internal.trace.Node;
import io.tensorflux.support.Shapes;

/**
 * The gradient rule of each op. TensorFlow's own are not used: some are missing, and some
 * abort the process on int64 axes.
 */
public final class Rules {

	private static final Map<String, Rule> BY_TYPE = new HashMap<>();

	static {
		Table table = new Table();
		ElementwiseRules.addTo(table);
		ArrayRules.addTo(table);
		SegmentRules.addTo(table);
		NetworkRules.addTo(table);
		PictureRules.addTo(table);
	}

	private Rules() {
	}

	/** Returns the ops that have a rule in the table. */
	public static Set<String> types() {
		return Set.copyOf(BY_TYPE.keySet());
	}

	static Rule find(Node node) {
		Rule rule = NestedRules.find(node).orElse(BY_TYPE.get(node.opType()));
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

	static TraceException noGradient(Node node, String detail) {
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

		Map<Integer, Output<?>> apply(Step step);

	}

	/** Returns the gradient of one input, or null if it has none. */
	@FunctionalInterface
	interface InputRule {

		@Nullable Output<?> apply(Step step, int position);

	}

	/** Takes rules. Several ops are named with spaces between them. */
	static final class Table {

		void all(String types, Rule rule) {
			Pattern.compile(" ").splitAsStream(types).forEach(type -> BY_TYPE.put(type, rule));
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

		/** For an op with one floating-point input. */
		void only(String types, Function<Step, Output<?>> rule) {
			each(types, (step, position) -> rule.apply(step));
		}

		/**
		 * For two ops that move elements there and back, with the same further inputs and
		 * attributes.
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

		/**
		 * For an op that broadcasts its inputs. The rule gives a gradient in the shape of
		 * the output.
		 */
		void broadcasting(String types, BiFunction<Step, Integer, Output<?>> rule) {
			each(types, (step, position) -> step.unbroadcast(rule.apply(step, position), step.x(position)));
		}

	}

}
