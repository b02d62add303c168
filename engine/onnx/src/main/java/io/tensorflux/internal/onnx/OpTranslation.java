package io.tensorflux.internal.onnx;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.LongStream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.optimize.WorkingGraph;

/**
 * One of TensorFlow's ops, as its rule in {@link OpRules} sees it, with the means to
 * write ONNX's ops for it. Inputs are counted from zero.
 * <p>
 * A rule must give TensorFlow's result or fail. Where ONNX is more lenient, it either
 * refuses the op now, or requires a condition in each call. It may rely on its inputs
 * being finite and not empty, and must see to it that its results are not empty either.
 */
final class OpTranslation {

	final NodeDef node;

	final GraphFacts facts;

	final OnnxWriter writer;

	private final WorkingGraph graph;

	private final List<String> inputs;

	OpTranslation(NodeDef node, GraphFacts facts, OnnxWriter writer) {
		this.node = node;
		this.facts = facts;
		this.writer = writer;
		this.graph = facts.graph;
		this.inputs = GraphBody.dataInputs(node);
	}

	/** Leaves the op to TensorFlow unless the condition holds. */
	static void refuseUnless(boolean condition) {
		if (!condition) {
			throw new UntranslatableException();
		}
	}

	/** Returns what a step finds, or nothing if it refuses. */
	static <T> Optional<T> unlessRefused(Supplier<T> step) {
		try {
			return Optional.of(step.get());
		}
		catch (UntranslatableException refused) {
			return Optional.empty();
		}
	}

	int inputCount() {
		return this.inputs.size();
	}

	/** Returns TensorFlow's name for an input. */
	String tensor(int input) {
		return this.inputs.get(input);
	}

	/** Returns the ONNX value of an input. */
	String in(int input) {
		String tensor = tensor(input);
		refuseUnless(OnnxWriter.TYPES.containsKey(type(input)) && !shape(input).isUnknown());
		return this.graph.constant(tensor)
			.map(value -> this.writer.constant(tensor, value))
			.orElseGet(() -> this.writer.nameOf(tensor));
	}

	DataType type(int input) {
		return this.graph.type(tensor(input));
	}

	Shape shape(int input) {
		return this.graph.shape(tensor(input));
	}

	int rank(int input) {
		refuseUnless(!shape(input).isUnknown());
		return shape(input).numDimensions();
	}

	DataType resultType() {
		return this.graph.type(WorkingGraph.output(this.node));
	}

	Shape resultShape() {
		return this.graph.shape(WorkingGraph.output(this.node));
	}

	Optional<Tensor> literal(int input) {
		return this.graph.literal(tensor(input));
	}

	/** Returns the values of an input that must be a constant. */
	long[] integers(int input) {
		return literal(input).orElseThrow(UntranslatableException::new).cast(DType.INT64).toLongArray();
	}

	/** Returns an axis, counted from the front, that must lie within that rank. */
	static int axis(long axis, int rank) {
		refuseUnless(axis >= -rank && axis < rank);
		return Math.floorMod(axis, rank);
	}

	/** Returns an input of integers as the 64-bit ones that ONNX wants for sizes. */
	String longs(int input) {
		return (type(input) == DataType.DT_INT64) ? in(input) : cast(in(input), DataType.DT_INT64);
	}

	/**
	 * Returns an input that sizes a result, after a check that each size is positive.
	 * Sizes that a caller's values decide are left to TensorFlow.
	 */
	String sizes(int input) {
		refuseUnless(this.facts.dependsOnlyOnShapes(tensor(input)));
		boolean arePositive = this.facts.sizes.of(tensor(input))
			.filter(sizes -> sizes.stream().allMatch(SizeValues::isPositive))
			.isPresent();
		return arePositive ? longs(input) : onlyIf(allAtLeast(longs(input), 1), longs(input), rank(input));
	}

	/**
	 * Adds an ONNX op with one output. A string is the name of a value, and a map holds
	 * attributes. A float, a whole number, an array of longs or a tensor becomes a
	 * constant.
	 */
	String op(String type, Object... arguments) {
		return ops(type, 1, arguments).get(0);
	}

	List<String> ops(String type, int outputs, Object... arguments) {
		return this.writer.add(this.node.getName(), type, outputs, arguments);
	}

	String cast(String value, DataType type) {
		return op("Cast", value, Map.of("to", OnnxWriter.typeNumber(type)));
	}

	String transpose(String value, long... order) {
		return Arrays.equals(order, LongStream.range(0, order.length).toArray()) ? value
				: op("Transpose", value, Map.of("perm", order));
	}

	/** Returns the lengths of the axes from one up to another. */
	String lengths(String value, int from, int to) {
		return op("Shape", value, Map.of("start", from, "end", to));
	}

	/** Returns a constant scalar of an input's type. */
	Tensor like(int input, long value) {
		return Tensor.scalar(value).cast(DType.find(type(input)).orElseThrow(UntranslatableException::new));
	}

	/** Returns whether no element of 64-bit integers is below the limit. */
	String allAtLeast(String integers, long limit) {
		return op("GreaterOrEqual", op("ReduceMin", integers, Map.of("keepdims", 0)), limit);
	}

	/**
	 * Fails each call in which a condition is false. ONNX has no assertion, so this reads
	 * past the end of a table.
	 */
	void require(String condition) {
		this.writer.keep(op("Gather", new long[1], op("Where", condition, 0, 1)), DataType.DT_INT64);
	}

	/** Fails each call in which two vectors of lengths differ. */
	void requireEqual(Object lengths, Object others) {
		this.writer.keep(op("Gather", new long[1], op("Abs", op("Sub", lengths, others))), DataType.DT_INT64);
	}

	/**
	 * As {@link #require}, but no op that reads the returned value runs before the check.
	 */
	String onlyIf(String condition, String value, int rank) {
		// A zero keeps the length that an axis has.
		return op("Reshape", value, op("Gather", Tensor.zeros(DType.INT64, 1, rank), op("Where", condition, 0, 1)));
	}

	/**
	 * Fails each call in which the result is empty, unless its shape shows that it never
	 * is.
	 */
	String filled(String result) {
		return resultShape().hasUnknownDimension()
				? onlyIf(op("Greater", op("Size", result), 0), result, resultShape().numDimensions()) : result;
	}

	/** Tells that a rule does not hold for an op. */
	static final class UntranslatableException extends RuntimeException {

		private static final long serialVersionUID = 1;

		UntranslatableException() {
			super(null, null, false, false);
		}

	}

}
