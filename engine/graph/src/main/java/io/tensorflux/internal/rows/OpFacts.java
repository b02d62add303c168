package io.tensorflux.internal.rows;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpCatalog;
import io.tensorflux.internal.rows.TensorFacts.Dependence;

/**
 * One op with what is known about its inputs, as a rule sees it. A rule must account for
 * each input that is not fixed, by reading it through one of the methods here. So an
 * input that a rule forgets fails the proof, and never passes it.
 */
final class OpFacts {

	/** Longer tensors are data, not shapes. */
	static final int MAX_CONTENT = 64;

	final NodeDef node;

	final List<TensorFacts> inputs;

	final List<DataType> outputTypes;

	private final BitSet accounted = new BitSet();

	/**
	 * A rule sets this if it holds only on a condition that {@link BatchChecks} can
	 * assert. It says why the proof fails where nothing asserts the condition.
	 */
	@Nullable NotProvenException withoutCheck;

	OpFacts(NodeDef node, List<TensorFacts> inputs) {
		this.node = node;
		this.inputs = inputs;
		this.outputTypes = OpCatalog.outputTypes(node);
	}

	AttrValue attribute(String name) {
		return Attrs.get(this.node, name);
	}

	boolean flag(String attribute) {
		return attribute(attribute).getB();
	}

	Stream<DataType> types(String attribute) {
		return attribute(attribute).getList().getTypeList().stream();
	}

	String type() {
		return this.node.getOp();
	}

	/** Returns an output that blocks the proof, and blames this op for it. */
	TensorFacts mixed(NotProvenException reason) {
		return TensorFacts.blocked(Dependence.MIXED, reason.blame(this.node));
	}

	/** Returns the shape that the graph records for an output, with new unknowns. */
	@Nullable List<SizeFormula> recordedDims(int output) {
		return SizeFormula.declared(GraphBody.shape(this.node, output));
	}

	/** Looks at an input without accounting for it. */
	TensorFacts peek(int input) {
		return this.inputs.get(input);
	}

	/** Accounts for an input: the rule has made sure that its dependence does no harm. */
	TensorFacts take(int input) {
		this.accounted.set(input);
		return this.inputs.get(input);
	}

	List<TensorFacts> takeAll() {
		this.accounted.set(0, this.inputs.size());
		return this.inputs;
	}

	/** Returns a copy of an input's shape, which a rule may change. */
	List<SizeFormula> dims(int input) {
		List<SizeFormula> dims = peek(input).dims();
		if (dims == null) {
			throw peek(input).is(Dependence.FIXED) ? NotProvenException.unknown("has an input of unknown rank")
					: usesSizes();
		}
		return new ArrayList<>(dims);
	}

	/** Returns an input's shape with another length for its first axis. */
	List<SizeFormula> dims(int input, SizeFormula first) {
		List<SizeFormula> dims = dims(input);
		dims.set(0, first);
		return dims;
	}

	/** Accounts for an input of which the op reads only the shape, and returns that. */
	List<SizeFormula> shape(int input) {
		take(input);
		return dims(input);
	}

	/** Tells whether an input is a short vector of known integers, such as a shape. */
	boolean isList(int input) {
		return peek(input).content() != null && peek(input).rank() == 1;
	}

	boolean hasConstants(int input) {
		List<SizeFormula> content = peek(input).content();
		return content != null && content.stream().allMatch(SizeFormula::isConstant);
	}

	/** Accounts for an input that is a shape or an index, and returns its elements. */
	List<SizeFormula> sizes(int input) {
		List<SizeFormula> content = take(input).elements();
		if (content == null) {
			throw NotProvenException.unknown("takes a size or an axis that is computed from the data");
		}
		return new ArrayList<>(content);
	}

	List<Long> constants(int input) {
		List<SizeFormula> sizes = sizes(input);
		if (!sizes.stream().allMatch(SizeFormula::isConstant)) {
			throw NotProvenException.unknown("takes a size or an axis that is not constant");
		}
		return sizes.stream().map(SizeFormula::factor).toList();
	}

	/** Reads an input as one axis of a tensor of that rank. */
	int axis(int input, int rank) {
		return index(constants(input).get(0), rank);
	}

	/** Reads the attribute {@code axis} likewise. */
	int axis(int rank) {
		return index(attribute("axis").getI(), rank);
	}

	/** Returns distinct axes, the last first, so that they can be removed in turn. */
	static List<Integer> lastFirst(List<Long> axes, int rank) {
		return axes.stream().map(axis -> index(axis, rank)).distinct().sorted(Comparator.reverseOrder()).toList();
	}

	/** Counts a negative axis from the end. */
	static int index(long axis, int rank) {
		if (axis < -rank || axis >= rank) {
			throw NotProvenException.unknown("names an axis that its input lacks");
		}
		return (int) ((axis < 0) ? axis + rank : axis);
	}

	/**
	 * Returns an output of that shape that is computed from those inputs. The rule
	 * vouches that the op pairs their axes that hold rows with the output's, position by
	 * position.
	 */
	TensorFacts computed(List<SizeFormula> dims, int... from) {
		SizeFormula outer = null;
		for (int input : from) {
			TensorFacts value = take(input);
			if (!value.is(Dependence.FIXED) && !value.is(Dependence.ROWS)) {
				throw usesSizes();
			}
			if (value.is(Dependence.ROWS) && outer != null && !outer.equals(value.outer())) {
				throw NotProvenException.unknown("pairs axes into which the rows were merged in different ways");
			}
			outer = value.is(Dependence.ROWS) ? value.outer() : outer;
		}
		return shaped(dims, outer);
	}

	/** Is like {@link #computed}, for an op that only moves its first input. */
	TensorFacts moved(List<SizeFormula> dims) {
		return moved(dims, peek(0).outer());
	}

	TensorFacts moved(List<SizeFormula> dims, SizeFormula outer) {
		TensorFacts input = take(0);
		return switch (input.dependence()) {
			case FIXED -> shaped(dims, null);
			case ROWS, ROW_NUMBER -> shaped(dims, outer).withDependence(input.dependence());
			default -> throw usesSizes();
		};
	}

	/** Throws unless the rule has accounted for each input that is not fixed. */
	void requireAccounted() {
		for (int input = 0; input < this.inputs.size(); input++) {
			if (!this.accounted.get(input) && !peek(input).is(Dependence.FIXED)) {
				throw NotProvenException.unknown("takes a parameter that depends on the rows");
			}
		}
	}

	/** Forgets what a rule that did not apply has read. */
	void reset() {
		this.accounted.clear();
		this.withoutCheck = null;
	}

	/** Returns an output of that shape. The outer length is null if no input has rows. */
	private static TensorFacts shaped(List<SizeFormula> dims, @Nullable SizeFormula outer) {
		List<SizeFormula> varying = dims.stream().filter(length -> !length.isFixed()).toList();
		if (varying.isEmpty() && outer == null) {
			return TensorFacts.fixed(List.copyOf(dims));
		}
		if (varying.stream().anyMatch(length -> length.has(BatchExtent.Kind.LONGEST))) {
			throw NotProvenException.padded();
		}
		if (varying.size() != 1) {
			throw new NotProvenException(Obstacle.Kind.MOVES, "works across rows");
		}
		if (!varying.get(0).holdsRows()) {
			throw NotProvenException.unknown("gives an axis whose length depends on the batch");
		}
		return TensorFacts.rows(List.copyOf(dims), Objects.requireNonNullElse(outer, SizeFormula.ONE));
	}

	private NotProvenException usesSizes() {
		boolean plain = this.inputs.stream()
			.allMatch(input -> input.is(Dependence.FIXED) || (input.is(Role.NONE) && !input.is(Dependence.ROW_NUMBER)));
		// Comparing sizes is how a graph checks them, or picks a way to broadcast.
		Obstacle.Kind kind = this.outputTypes.contains(DataType.DT_BOOL) ? Obstacle.Kind.UNKNOWN : Obstacle.Kind.COUNTS;
		return plain ? new NotProvenException(kind, "uses the size of the batch")
				: NotProvenException.unknown("uses the places of rows within the batch");
	}

}
