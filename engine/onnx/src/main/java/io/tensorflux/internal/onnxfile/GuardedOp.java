package io.tensorflux.internal.onnxfile;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import com.google.protobuf.ByteString;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.onnx.proto.OnnxAttribute;
import io.tensorflux.internal.onnx.proto.OnnxConstant;
import io.tensorflux.internal.onnx.proto.OnnxNode;

/**
 * One op, and the checks that are put in front of it. ONNX has no assertion, so a check
 * looks into a table with one entry, and beyond it if something is wrong. The op's input
 * then passes through a reshape that adds the entry to its shape, which makes the op wait
 * for the check.
 * <p>
 * The checks use only ops that mean the same in every opset. They compute in float64,
 * whatever the types of the op's inputs.
 */
final class GuardedOp {

	/** Starts the name of each op of a check. The number of its message follows. */
	static final String PREFIX = "tensorflux_guard_";

	/**
	 * A check that fails looks up this index plus the number of its message. If it
	 * depends only on constants it fails the load, whose error names the index and no op.
	 */
	static final long FIRST_INDEX = 7_000_000_000L;

	private static final int MAX_RANK = 32;

	final OnnxNode node;

	/** The bytes of the largest tensor that a call may ask for. */
	final long limit;

	private final List<ValueOrigin> origins;

	private final List<String> messages;

	private final OnnxNode.Builder guarded;

	private final List<OnnxNode> added = new ArrayList<>();

	GuardedOp(OnnxNode node, List<ValueOrigin> origins, List<String> messages, long limit) {
		this.limit = limit;
		this.node = node;
		this.origins = origins;
		this.messages = messages;
		this.guarded = node.toBuilder();
	}

	/** Returns the checks, and then the op. */
	List<OnnxNode> nodes() {
		return Stream.concat(this.added.stream(), Stream.of(this.guarded.build())).toList();
	}

	boolean has(int input) {
		return !OnnxMessages.input(this.node, input).isEmpty();
	}

	ValueOrigin origin(int input) {
		return has(input) ? this.origins.get(input) : ValueOrigin.ABSENT;
	}

	/**
	 * Holds an input back, and fails the call if any element of the condition is true.
	 * @param predicate completes a sentence whose subject is the op
	 */
	void refuse(int input, String condition, String predicate) {
		String count = all("ReduceSum", cast(condition, DType.FLOAT32));
		String index = op("Mul", cast(cast(count, DType.BOOL), DType.INT64),
				integer(FIRST_INDEX + this.messages.size()));
		String zero = op("Gather", integers(List.of(0L)), index);
		String value = this.guarded.getInput(input);
		this.guarded.setInput(input, op("Reshape", value, op("Add", op("Shape", value), zero)));
		this.messages.add("Its op " + OnnxMessages.describe(this.node) + " " + predicate + ".");
	}

	/** Returns the elements of an input as float64. */
	String values(int input) {
		return cast(this.guarded.getInput(input), DType.FLOAT64);
	}

	/** Compares an input of integers with a number exactly. */
	String isExactly(int input, long value) {
		return op("Equal", cast(this.guarded.getInput(input), DType.INT64), integer(value));
	}

	String shape(int input) {
		return cast(op("Shape", this.guarded.getInput(input)), DType.FLOAT64);
	}

	String size(int input) {
		return count(this.guarded.getInput(input));
	}

	String rank(int input) {
		return count(op("Shape", this.guarded.getInput(input)));
	}

	String dim(int input, long axis) {
		return element(shape(input), axis);
	}

	String element(String vector, long index) {
		return op("Gather", vector, integer(index));
	}

	String number(double value) {
		return constant(OnnxConstant.newBuilder()
			.setDataType(OnnxMessages.number(DType.FLOAT64))
			.setRawData(ByteString.copyFrom(Tensor.scalar(value).toBuffer())));
	}

	/** Multiplies all elements, roughly but without overflow. */
	String product(String values) {
		return cast(all("ReduceProd", cast(values, DType.FLOAT32)), DType.FLOAT64);
	}

	/** Returns the elements of a vector at the indices that an input holds. */
	String elements(String vector, int input) {
		return op("Gather", vector, this.guarded.getInput(input));
	}

	/** Adds the second half of a vector to its first. */
	String sumOfHalves(String vector) {
		String halves = op("Reshape", vector, integers(List.of(2L, -1L)));
		return op("Add", element(halves, 0), element(halves, 1));
	}

	/**
	 * Returns the shape to which an input is expanded by the sizes in another. Both are
	 * filled up with ones at their start, so that they line up at their ends.
	 */
	String broadcastShape(int input, int sizes) {
		String ones = integers(Collections.nCopies(MAX_RANK, 1L));
		String last = integers(LongStream.range(-MAX_RANK, 0).boxed().toList());
		return op("Max",
				Stream.of(op("Shape", this.guarded.getInput(input)), this.guarded.getInput(sizes))
					.map(dims -> add(OnnxNode.newBuilder()
						.setOpType("Concat")
						.addInput(ones)
						.addInput(dims)
						.addAttribute(OnnxMessages.integerAttribute("axis", 0))))
					.map(dims -> cast(op("Gather", dims, last), DType.FLOAT32))
					.toArray(String[]::new));
	}

	String truncated(String values) {
		return cast(cast(values, DType.INT64), DType.FLOAT64);
	}

	String below(String values, double limit) {
		return op("Less", values, number(limit));
	}

	/** Is true for NaN too. */
	String notBelow(String values, String limit) {
		return op("Not", op("Less", values, limit));
	}

	String differs(String first, String second) {
		return op("Or", op("Less", first, second), op("Less", second, first));
	}

	String op(String type, String... inputs) {
		return add(OnnxNode.newBuilder().setOpType(type).addAllInput(List.of(inputs)));
	}

	private String count(String value) {
		return cast(op("Size", value), DType.FLOAT64);
	}

	private String all(String reduction, String values) {
		return add(OnnxNode.newBuilder()
			.setOpType(reduction)
			.addInput(values)
			.addAttribute(OnnxMessages.integerAttribute("keepdims", 0)));
	}

	private String cast(String value, DType type) {
		return add(OnnxNode.newBuilder()
			.setOpType("Cast")
			.addInput(value)
			.addAttribute(OnnxMessages.integerAttribute("to", OnnxMessages.number(type))));
	}

	private String integer(long value) {
		return constant(OnnxConstant.newBuilder().setDataType(OnnxMessages.number(DType.INT64)).addInt64Data(value));
	}

	private String integers(List<Long> values) {
		return constant(OnnxConstant.newBuilder()
			.setDataType(OnnxMessages.number(DType.INT64))
			.addDims(values.size())
			.addAllInt64Data(values));
	}

	private String constant(OnnxConstant.Builder value) {
		return add(OnnxNode.newBuilder()
			.setOpType("Constant")
			.addAttribute(OnnxAttribute.newBuilder().setName("value").setType(OnnxAttribute.Kind.TENSOR).setT(value)));
	}

	/** The check that is being written will get the next message. */
	private String add(OnnxNode.Builder step) {
		String name = PREFIX + this.messages.size() + "_" + this.added.size();
		this.added.add(step.setName(name).addOutput(name).build());
		return name;
	}

}
