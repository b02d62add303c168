package io.tensorflux.internal.autodiff;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;

import org.tensorflow.Output;
import org.tensorflow.op.Ops;

import io.tensorflux.TraceException;
import io.tensorflux.internal.graph.OpCatalog;
import io.tensorflux.internal.trace.OpRequest;
import io.tensorflux.internal.trace.RecordedOp;

/**
 * What a gradient rule is given: an op with its inputs {@code x} and its output {@code
 * y}, the gradient {@code dy} that arrives, and which inputs need a gradient.
 */
final class BackwardStep extends OpEmitter {

	final RecordedOp node;

	/** The gradients that arrived, by output. */
	final Map<Integer, Output<?>> dys;

	final GradientPaths dependencies;

	private final List<Output<?>> inputs;

	private final Set<Output<?>> needed;

	BackwardStep(Ops tf, RecordedOp node, Map<Integer, Output<?>> dys, Set<Output<?>> needed,
			GradientPaths dependencies) {
		super(tf);
		this.node = node;
		this.dys = dys;
		this.needed = needed;
		this.dependencies = dependencies;
		this.inputs = node.inputs();
	}

	/** Returns the positions of the inputs that need a gradient. */
	List<Integer> wanted() {
		return IntStream.range(0, this.inputs.size()).filter(i -> this.needed.contains(x(i))).boxed().toList();
	}

	int inputCount() {
		return this.inputs.size();
	}

	Output<?> x() {
		return x(0);
	}

	Output<?> x(int position) {
		return this.inputs.get(position);
	}

	Output<?> y() {
		return this.node.output(0);
	}

	Output<?> dy() {
		return dy(0);
	}

	/** Gives zeros for an output that has no gradient. */
	Output<?> dy(int output) {
		return Objects.requireNonNullElseGet(this.dys.get(output), () -> zerosLike(this.node.output(output)));
	}

	List<Output<?>> allDys() {
		return IntStream.range(0, this.node.numOutputs()).<Output<?>>mapToObj(this::dy).toList();
	}

	/** Makes a constant of the op's type. */
	Output<?> number(double value) {
		return number(value, y().dataType());
	}

	/** Keeps the gradient where the condition has that value. */
	Output<?> where(Output<?> condition, boolean value) {
		return value ? op("SelectV2", condition, dy(), number(0)) : op("SelectV2", condition, number(0), dy());
	}

	boolean flag(String attribute) {
		return this.node.attribute(attribute).getB();
	}

	/** Starts a related op, with those of this op's attributes that it knows too. */
	OpRequest sibling(String type, Output<?>... arguments) {
		OpRequest request = start(type, arguments);
		OpCatalog.definition(type)
			.getAttrList()
			.stream()
			.filter(attr -> !attr.getType().equals("type") && this.node.attributes().containsKey(attr.getName()))
			.forEach(attr -> request.attr(attr.getName(), this.node.attribute(attr.getName())));
		return request;
	}

	TraceException unsupported(String detail) {
		return new TraceException(
				"The op %s, made at %s, has no gradient%s.".formatted(this.node.opType(), this.node.line(), detail),
				"Give it one with Autodiff.customGradient, or cut it off with tf.stopGradient.");
	}

}
