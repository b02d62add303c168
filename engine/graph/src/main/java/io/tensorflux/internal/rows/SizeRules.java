package io.tensorflux.internal.rows;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.BinaryOperator;
import java.util.function.LongBinaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.TensorProto;

import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.rows.Value.Dependence;
import io.tensorflux.support.Shapes;
import io.tensorflux.support.TensorProtos;

/**
 * Follows the arithmetic that graphs do on shapes, so that a later reshape can be
 * understood.
 */
final class SizeRules {

	private SizeRules() {
	}

	static void addTo(RuleTable table) {
		table.add("Const", SizeRules::constant);
		table.addMany("Shape ShapeN",
				step -> IntStream.range(0, step.inputs.size())
					.mapToObj(input -> Value.vector(shapeOf(step, input)))
					.toList());
		table.add("Size", step -> Value.scalar(Size.product(shapeOf(step, 0))));
		table.add("Rank", step -> Value.scalar(Size.of(shapeOf(step, 0).size())));
		table.add("Cast", SizeRules::cast);
		table.add("Add AddV2", step -> arithmetic(step, Size::plus));
		table.add("Sub", step -> arithmetic(step, (a, b) -> a.plus(b.times(Size.of(-1)))));
		table.add("Mul", step -> arithmetic(step, Size::times));
		table.add("FloorDiv", step -> arithmetic(step,
				(a, b) -> Objects.requireNonNullElseGet(a.dividedBy(b), () -> divide(a, b, Math::floorDiv))));
		table.add("FloorMod", step -> arithmetic(step, (a, b) -> divide(a, b, Math::floorMod)));
		table.add("Maximum Minimum", SizeRules::clamp);
		table.add("Maximum", step -> arithmetic(step, Size::max));
		table.add("Minimum", step -> arithmetic(step, Size::min));
		table.add("Prod",
				step -> (hasContent(step, 0) && step.peek(0).rank() == 1 && step.constants(1).size() == 1)
						? Value.integers(step.flag("keep_dims") ? List.of(Size.ONE) : List.of(),
								List.of(Size.product(step.sizes(0))))
						: null);
		table.add("Range", SizeRules::range);
		table.add("BroadcastArgs", step -> Value.vector(Size.broadcast(step.sizes(0), step.sizes(1))));
		table.add("Pack", step -> (step.attribute("axis").getI() == 0) ? joined(step, step.inputs.size(), true) : null);
		table.add("ConcatV2", step -> (step.peek(0).rank() == 1 || step.peek(step.inputs.size() - 1).holds(Size.ZERO))
				? joined(step, step.inputs.size() - 1, false) : null);
		table.addMany("Unpack", step -> (hasContent(step, 0) && step.peek(0).rank() == 1)
				? step.sizes(0).stream().map(Value::scalar).toList() : null);
		table.add("Gather GatherV2",
				step -> (hasContent(step, 0) && step.peek(0).rank() == 1 && hasConstants(step, 1))
						? Value.integers(step.dims(1),
								step.constants(1).stream().map(index -> step.sizes(0).get(index.intValue())).toList())
						: null);
	}

	/**
	 * Tells whether an input is a small tensor of integers whose elements are followed.
	 */
	static boolean hasContent(Step step, int input) {
		return step.peek(input).content() != null;
	}

	static boolean hasConstants(Step step, int input) {
		List<Size> content = step.peek(input).content();
		return content != null && content.stream().allMatch(Size::isConstant);
	}

	private static boolean givesIndices(Step step) {
		return isIndex(step.outputTypes.get(0));
	}

	private static boolean isIndex(DataType type) {
		return type == DataType.DT_INT32 || type == DataType.DT_INT64;
	}

	private static Value constant(Step step) {
		TensorProto tensor = step.attribute("value").getTensor();
		Shape shape = Shapes.fromProto(tensor.getTensorShape());
		List<Size> dims = Size.declared(shape);
		if (shape.isScalar() && tensor.getDtype() == DataType.DT_FLOAT
				&& TensorProtos.fromProto(tensor).toFloat() == 0) {
			return Value.fixed(dims).as(Role.ZERO);
		}
		if (dims == null || !givesIndices(step) || shape.size() > Step.MAX_CONTENT) {
			return Value.fixed(dims);
		}
		return Value.integers(dims,
				Arrays.stream(TensorProtos.fromProto(tensor).toLongArray()).mapToObj(Size::of).toList());
	}

	private static List<Size> shapeOf(Step step, int input) {
		step.take(input);
		return step.dims(input);
	}

	/**
	 * A cast between the two types of indices changes nothing that is followed, and
	 * neither does one from a known boolean.
	 */
	private static @Nullable Value cast(Step step) {
		DataType from = step.attribute("SrcT").getType();
		boolean keeps = isIndex(from) || (from == DataType.DT_BOOL && hasContent(step, 0));
		// A narrowing cast may reorder large numbers.
		return (givesIndices(step) && keeps && !step.peek(0).is(Role.LARGEST) && !step.peek(0).is(Role.SMALLEST))
				? step.take(0).copy() : null;
	}

	private static Size divide(Size a, Size b, LongBinaryOperator operator) {
		return b.equals(Size.ZERO) ? a.opaque(b) : a.fold(b, operator);
	}

	private static @Nullable Value arithmetic(Step step, BinaryOperator<Size> operator) {
		return givesIndices(step) ? pairwise(step, operator) : null;
	}

	/** Applies an operator to the elements of two short lists of integers. */
	static @Nullable Value pairwise(Step step, BinaryOperator<Size> operator) {
		if (!isIndex(step.attribute("T").getType())
				|| step.inputs.stream().anyMatch(input -> input.rank() > 1 || input.elements() == null)) {
			return null;
		}
		List<Size> left = step.sizes(0);
		List<Size> right = step.sizes(1);
		return Value.integers(Size.broadcast(step.dims(0), step.dims(1)), IntStream
			.range(0, (left.size() == 1) ? right.size() : left.size())
			.mapToObj(i -> operator.apply(left.get((left.size() == 1) ? 0 : i), right.get((right.size() == 1) ? 0 : i)))
			.toList());
	}

	/**
	 * {@code tf.math.bincount} computes its size as {@code min(n, max(n, x))}, which is n
	 * whatever x is.
	 */
	private static @Nullable Value clamp(Step step) {
		Value limit = step.take(0);
		Value other = step.take(1);
		if (limit.only() == null || limit.rank() != 0) {
			return null;
		}
		if (step.type().equals("Minimum")) {
			return (other.is(Role.AT_LEAST) && limit.equals(other.source())) ? limit : null;
		}
		return (other.obstacle() != null && Shape.scalar().equals(GraphBody.shape(step.node, 0)))
				? other.as(Role.AT_LEAST, 0, limit) : null;
	}

	private static @Nullable Value range(Step step) {
		if (!givesIndices(step)) {
			return null;
		}
		Size start = step.sizes(0).get(0);
		Size limit = step.sizes(1).get(0);
		Size delta = step.sizes(2).get(0);
		boolean counts = start.equals(Size.ZERO) && delta.equals(Size.ONE);
		if (counts && limit.equals(Size.ROWS)) {
			return Value.of(Dependence.ROW_NUMBER, List.of(limit));
		}
		if (!start.isFixed() || !limit.isFixed() || !delta.isFixed()) {
			return null;
		}
		if (start.isConstant() && limit.isConstant() && delta.equals(Size.ONE)
				&& limit.factor() - start.factor() <= Step.MAX_CONTENT) {
			return Value.vector(LongStream.range(start.factor(), limit.factor()).mapToObj(Size::of).toList());
		}
		return Value.fixed(List.of(counts ? limit : Size.unknown()));
	}

	private static @Nullable Value joined(Step step, int count, boolean onNewAxis) {
		if (!givesIndices(step) || step.inputs.stream().limit(count).anyMatch(input -> input.elements() == null)) {
			return null;
		}
		List<Size> content = IntStream.range(0, count).mapToObj(step::sizes).flatMap(List::stream).toList();
		List<Size> dims = step.dims(0);
		if (onNewAxis) {
			dims.add(0, Size.of(count));
		}
		else {
			dims.set(0,
					IntStream.range(0, count).mapToObj(input -> step.dims(input).get(0)).reduce(Size.ZERO, Size::plus));
		}
		return Value.integers(dims, content);
	}

}
