package io.tensorflux.internal.autodiff;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.tensorflow.Output;
import org.tensorflow.proto.DataType;

import io.tensorflux.DType;
import io.tensorflux.internal.trace.BodyInput;
import io.tensorflux.internal.trace.CustomGradient;
import io.tensorflux.internal.trace.IfOp;
import io.tensorflux.internal.trace.RecordedOp;
import io.tensorflux.internal.trace.WhileOp;

/**
 * Finds which inputs of an op an output has a gradient for, looking inside branches and
 * loops.
 */
final class GradientPaths {

	/** Ops whose results count as constants. */
	private static final Pattern CONSTANT = Pattern
		.compile("StopGradient|ZerosLike|OnesLike|Floor|Ceil|Round|Rint|Sign|FloorDiv|OneHot");

	private final Map<Output<?>, List<Output<?>>> compounds = new HashMap<>();

	/**
	 * Lists, which loops keep their values in, and variables' handles carry gradients
	 * too.
	 */
	static boolean carriesGradient(Output<?> value) {
		DataType type = value.dataType();
		return type == DataType.DT_VARIANT || type == DataType.DT_RESOURCE
				|| DType.find(type)
					.filter(found -> found.isFloating() || found == DType.COMPLEX64 || found == DType.COMPLEX128)
					.isPresent();
	}

	/** Returns the inputs that any output of the op may have a gradient for. */
	static List<Output<?>> candidates(RecordedOp node) {
		if (CONSTANT.matcher(node.opType()).matches()) {
			return List.of();
		}
		return node.inputs()
			.stream()
			.skip(node.note(CustomGradient.class).isPresent() ? 1 : 0)
			.filter(GradientPaths::carriesGradient)
			.toList();
	}

	List<Output<?>> of(Output<?> value) {
		RecordedOp node = RecordedOp.of(value);
		if (!carriesGradient(value)) {
			return List.of();
		}
		if (!(node instanceof IfOp || node instanceof WhileOp)) {
			return candidates(node);
		}
		List<Output<?>> known = this.compounds.get(value);
		if (known == null) {
			Stream<Integer> positions = (node instanceof WhileOp loop) ? inputsOf(loop, value.index()).stream()
					: node.functions()
						.values()
						.stream()
						.flatMap(body -> reached(body.results().get(value.index()), ((IfOp) node).placeholders(body)));
			known = positions.distinct().sorted().<Output<?>>map(node.inputs()::get).toList();
			this.compounds.put(value, known);
		}
		return known;
	}

	/**
	 * Returns the positions of the inputs that an output depends on, over any number of
	 * rounds.
	 */
	Set<Integer> inputsOf(WhileOp loop, int output) {
		List<Optional<Output<?>>> placeholders = loop.placeholders(loop.step);
		Set<Integer> found = new TreeSet<>(Set.of(output));
		Deque<Integer> pending = new ArrayDeque<>(found);
		while (!pending.isEmpty()) {
			reached(loop.step.results().get(pending.pop()), placeholders).filter(found::add)
				.filter(position -> position < loop.numOutputs())
				.forEach(pending::add);
		}
		return found;
	}

	private Stream<Integer> reached(Output<?> result, List<Optional<Output<?>>> placeholders) {
		Set<Output<?>> seen = new HashSet<>();
		Deque<Output<?>> pending = new ArrayDeque<>(List.of(result));
		while (!pending.isEmpty()) {
			Output<?> value = pending.pop();
			if (seen.add(value) && !(value.op() instanceof BodyInput)) {
				pending.addAll(of(value));
			}
		}
		return IntStream.range(0, placeholders.size())
			.filter(i -> placeholders.get(i).filter(seen::contains).isPresent())
			.boxed();
	}

}
