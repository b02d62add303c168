package io.tensorflux.internal.bounds;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;

/**
 * One run of an op, as its {@link BoundRule} sees it. Inputs have the names that the op's
 * definition gives them.
 */
final class BoundedCall {

	/** TensorFlow's shapes hold no more, and some kernels abort on a longer one. */
	private static final int MAX_RANK = 253;

	private final BoundedOp op;

	private final IntFunction<OpInput> inputs;

	BoundedCall(BoundedOp op, IntFunction<OpInput> inputs) {
		this.op = op;
		this.inputs = inputs;
	}

	String type() {
		return this.op.node.getOp();
	}

	/** A rule that has to count may stop once it is past this many bytes. */
	long limit() {
		return this.op.limit;
	}

	AttrValue attribute(String name) {
		return this.op.attribute(name);
	}

	boolean has(String name) {
		return this.op.arguments.containsKey(name);
	}

	OpInput in(int position) {
		return this.inputs.apply(position);
	}

	OpInput in(String name) {
		return in(range(name)[0]);
	}

	/** Returns the inputs of an argument that is a list, or none if there is no such. */
	List<OpInput> list(String name) {
		return has(name) ? IntStream.range(range(name)[0], range(name)[1]).mapToObj(this.inputs).toList() : List.of();
	}

	double[] dims(String name) {
		return in(name).dims();
	}

	/** Returns the one value of an input, which must not be negative. */
	double size(String name) {
		double size = in(name).number(0);
		require(size >= 0, "got a negative size in", name);
		return size;
	}

	/** Returns the values of an input that is a shape. None may be negative. */
	double[] sizes(String name) {
		return sizes(in(name), name);
	}

	double[] sizes(OpInput input, String name) {
		double[] sizes = perAxis(input, name);
		for (double size : sizes) {
			require(size >= 0, "got a negative size in", name);
		}
		return sizes;
	}

	/** Returns the values of an input that has one or two for each axis. */
	double[] perAxis(OpInput input, String name) {
		require(input.count() <= MAX_RANK, "got too many axes in", name);
		return input.numbers();
	}

	/** Returns the bytes of a first result with that many elements. */
	double result(double elements) {
		return elements * BoundedOp.bytesOf(this.op.resultType);
	}

	/** Returns the bytes of that many elements that are taken evenly from an input. */
	double copies(double elements, String source) {
		DataType type = typeOf(source);
		if (type != DataType.DT_STRING) {
			return elements * BoundedOp.bytesOf(type);
		}
		return elements * (BoundedOp.STRING_CELL + in(source).textBytes() / Math.max(1, in(source).count()));
	}

	DataType typeOf(String name) {
		return this.op.types.get(range(name)[0]);
	}

	boolean givesStrings() {
		return this.op.resultType == DataType.DT_STRING;
	}

	/** The problem is the part of a sentence between the op and the input's name. */
	void require(boolean condition, String problem, String input) {
		if (!condition) {
			throw new UnfitInputException(problem + " '" + input + "'");
		}
	}

	/** Refuses an input that has NaN, or a number beyond two that lie around zero. */
	void requireWithin(String name, double least, double most) {
		OpInput input = in(name);
		require(input.smallest() >= least && input.largest() <= most, "got a value that is out of range in", name);
	}

	double largestInput() {
		double largest = 0;
		for (int i = 0; i < this.op.types.size(); i++) {
			if (!this.op.isHandle(i)) {
				double elements = Arrays.stream(in(i).dims()).reduce(1, (a, b) -> a * b);
				largest = Math.max(largest, elements * BoundedOp.bytesOf(this.op.types.get(i)));
			}
		}
		return largest;
	}

	/**
	 * Counts an empty axis as one. The other axes of an empty tensor cost nothing yet,
	 * but they size whatever is computed from it.
	 */
	static double product(double[] lengths) {
		return product(lengths, 0, lengths.length);
	}

	static double product(double[] lengths, int from, int to) {
		double product = 1;
		for (int axis = from; axis < to; axis++) {
			product *= Math.max(1, lengths[axis]);
		}
		return product;
	}

	/** Multiplies the lengths from one axis on. */
	static double productFrom(double[] lengths, int from) {
		return product(lengths, from, lengths.length);
	}

	private int[] range(String name) {
		return Objects.requireNonNull(this.op.arguments.get(name), name);
	}

	/** Ends a rule with the reason for a refusal. */
	static final class UnfitInputException extends RuntimeException {

		private static final long serialVersionUID = 1;

		UnfitInputException(String predicate) {
			super(predicate, null, false, false);
		}

	}

}
