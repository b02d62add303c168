package io.tensorflux.internal.autodiff;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.Output;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.DataType;

import io.tensorflux.TraceException;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.trace.BodyInput;
import io.tensorflux.internal.trace.CodeBlock;
import io.tensorflux.internal.trace.CustomGradient;
import io.tensorflux.internal.trace.IfOp;
import io.tensorflux.internal.trace.RecordedBody;
import io.tensorflux.internal.trace.RecordedCall;
import io.tensorflux.internal.trace.RecordedOp;
import io.tensorflux.internal.trace.Recorder;
import io.tensorflux.internal.trace.Tracer;
import io.tensorflux.internal.trace.WhileOp;

/**
 * Rules for ops that have other ops behind them. The gradient of a branch or loop
 * computes nothing twice: the forward op gets an output for each value that is needed, so
 * random numbers and variables are as they were.
 */
final class NestedGradients {

	private NestedGradients() {
	}

	static Optional<GradientTable.Rule> find(RecordedOp node) {
		if (node instanceof IfOp branch) {
			return Optional.of(g -> branch(g, branch));
		}
		if (node instanceof WhileOp loop) {
			return Optional.of(g -> loop(g, loop));
		}
		if (node instanceof BodyInput) {
			return Optional.of(g -> Map.of(0, g.dy()));
		}
		Optional<GradientTable.Rule> users = node.note(CustomGradient.class).map(custom -> g -> custom(g, custom));
		return users.or(() -> node.note(RecordedCall.class).map(call -> g -> call(g, call)));
	}

	private static Map<Integer, Output<?>> branch(BackwardStep g, IfOp branch) {
		List<Integer> wanted = g.wanted();
		Function<RecordedBody, CodeBlock> backward = body -> (tf, none) -> {
			((Tracer) Recorder.of(tf)).differentiating(body, branch::expose);
			Map<Integer, Output<?>> found = walk(tf, body.results(), branch.placeholders(body), g.dys, wanted);
			return wanted.stream().<Output<?>>map(position -> orZeros(tf, found.get(position), g.x(position))).toList();
		};
		return zip(wanted,
				Recorder.of(g.tf).cond(g.tf, g.x(), backward.apply(branch.then), backward.apply(branch.otherwise)));
	}

	/**
	 * Runs backwards over the rounds, carrying a gradient for each loop value that
	 * matters and a sum for each captured one.
	 */
	private static Map<Integer, Output<?>> loop(BackwardStep g, WhileOp loop) {
		int valueCount = loop.numOutputs();
		List<Integer> wanted = g.wanted();
		Set<Integer> upstream = g.dys.keySet()
			.stream()
			.flatMap(output -> g.dependencies.inputsOf(loop, output).stream())
			.collect(Collectors.toCollection(TreeSet::new));
		List<Integer> carried = upstream.stream()
			.filter(position -> (position < valueCount)
					? !Collections.disjoint(g.dependencies.inputsOf(loop, position), wanted)
					: wanted.contains(position))
			.toList();
		// Read the placeholders now, because saving values adds inputs to the loop.
		List<Optional<Output<?>>> placeholders = loop.placeholders(loop.step);
		List<Output<?>> initial = Stream
			.<Output<?>>concat(Stream.of(loop.countRounds()),
					carried.stream()
						.map(position -> (position < valueCount) ? g.dy(position) : g.zerosLike(g.x(position))))
			.toList();
		CodeBlock step = (tf, values) -> {
			OpEmitter e = new OpEmitter(tf);
			Output<?> round = e.sub(values.get(0), e.scalar(1));
			((Tracer) Recorder.of(tf)).differentiating(loop.step,
					value -> e.start("TensorListGetItem", loop.collect(value), round, e.scalar(-1))
						.attr("element_dtype", value.dataType())
						.first());
			Map<Integer, Output<?>> current = zip(carried, values.subList(1, values.size()));
			Map<Integer, Output<?>> found = walk(tf, loop.step.results(), placeholders,
					new TreeMap<>(current).headMap(valueCount), carried);
			return Stream.<Output<?>>concat(Stream.of(round), carried.stream()
				.map(position -> (position < valueCount) ? orZeros(tf, found.get(position), placeholders.get(position)
					.orElseThrow()) : e.start("AddN")
						.list(Stream.of(current.get(position), found.get(position)).filter(Objects::nonNull).toList())
						.first()))
				.toList();
		};
		CodeBlock remaining = (tf, values) -> List
			.of(new OpEmitter(tf).op("Greater", values.get(0), new OpEmitter(tf).scalar(0)));
		return zip(carried,
				Recorder.of(g.tf)
					.loop(g.tf, initial, remaining, step,
							Attrs.map("parallel_iterations", loop.attribute("parallel_iterations")))
					.subList(1, initial.size()));
	}

	private static Map<Integer, Output<?>> call(BackwardStep g, RecordedCall call) {
		// One value may be passed twice, or be computed from another, so each argument
		// gets an op of its own to stop at.
		List<Output<?>> inputs = g.node.inputs()
			.stream()
			.<Output<?>>map(input -> (input.dataType() == DataType.DT_RESOURCE) ? input : g.op("Identity", input))
			.toList();
		return walk(g.tf, call.replay(g.tf, inputs), inputs.stream().<Optional<Output<?>>>map(Optional::of).toList(),
				g.dys, g.wanted());
	}

	private static Map<Integer, Output<?>> custom(BackwardStep g, CustomGradient custom) {
		List<Output<?>> gradients = custom.rule().apply(g.tf, List.of(g.dy()));
		List<Output<?>> inputs = g.node.inputs().subList(1, g.inputCount());
		if (gradients.size() != inputs.size() || IntStream.range(0, inputs.size())
			.anyMatch(i -> gradients.get(i).dataType() != inputs.get(i).dataType()
					|| !RecordedOp.shapeOf(gradients.get(i)).isCompatibleWith(RecordedOp.shapeOf(inputs.get(i))))) {
			throw new TraceException(
					"The custom gradient given at %s returns %s for the inputs %s.".formatted(g.node.line(),
							RecordedOp.describe(gradients), RecordedOp.describe(inputs)),
					"Return one gradient for each input, of its type and shape.");
		}
		return zip(IntStream.rangeClosed(1, inputs.size()).boxed().toList(), gradients);
	}

	/**
	 * Walks from the results that have gradients to the wanted inputs, and no further.
	 */
	private static Map<Integer, Output<?>> walk(Ops tf, List<Output<?>> results, List<Optional<Output<?>>> inputs,
			Map<Integer, Output<?>> dys, List<Integer> wanted) {
		List<Output<?>> sources = wanted.stream()
			.<Output<?>>flatMap(position -> inputs.get(position).stream())
			.toList();
		Set<Output<?>> stops = inputs.stream().<Output<?>>flatMap(Optional::stream).collect(Collectors.toSet());
		Map<Output<?>, Output<?>> found = new BackwardPass(tf, sources, stops)
			.run(dys.keySet().stream().<Output<?>>map(results::get).toList(), List.copyOf(dys.values()));
		Map<Integer, Output<?>> gradients = new HashMap<>();
		wanted.forEach(position -> inputs.get(position)
			.map(found::get)
			.ifPresent(gradient -> gradients.put(position, gradient)));
		return gradients;
	}

	private static Output<?> orZeros(Ops tf, @Nullable Output<?> gradient, Output<?> value) {
		return (gradient != null) ? gradient : new OpEmitter(tf).zerosLike(value);
	}

	private static Map<Integer, Output<?>> zip(List<Integer> positions, List<Output<?>> gradients) {
		return IntStream.range(0, positions.size()).boxed().collect(Collectors.toMap(positions::get, gradients::get));
	}

}
