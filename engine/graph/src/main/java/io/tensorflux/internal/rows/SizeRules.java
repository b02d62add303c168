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
import io.tensorflux.internal.rows.TensorFacts.Dependence;
import io.tensorflux.support.Shapes;
import io.tensorflux.support.TensorProtos;

/** Follows arithmetic on shapes, so that a later reshape can be understood. */
final class SizeRules {

	private SizeRules() {
	}

	static void addTo(RuleTable table) {
		table.add("Const", SizeRules::constant);
		table.addMany("Shape ShapeN",
				op -> IntStream.range(0, op.inputs.size())
					.mapToObj(input -> TensorFacts.vector(shapeOf(op, input)))
					.toList());
		table.add("Size", op -> TensorFacts.scalar(SizeFormula.product(shapeOf(op, 0))));
		table.add("Rank", op -> TensorFacts.scalar(SizeFormula.of(shapeOf(op, 0).size())));
		table.add("Cast", SizeRules::cast);
		table.add("Add AddV2", op -> arithmetic(op, SizeFormula::plus));
		table.add("Sub", op -> arithmetic(op, (a, b) -> a.plus(b.times(SizeFormula.of(-1)))));
		table.add("Mul", op -> arithmetic(op, SizeFormula::times));
		table.add("FloorDiv", op -> arithmetic(op,
				(a, b) -> Objects.requireNonNullElseGet(a.dividedBy(b), () -> divide(a, b, Math::floorDiv))));
		table.add("FloorMod", op -> arithmetic(op, (a, b) -> divide(a, b, Math::floorMod)));
		table.add("Maximum Minimum", SizeRules::clamp);
		table.add("Maximum", op -> arithmetic(op, SizeFormula::max));
		table.add("Minimum", op -> arithmetic(op, SizeFormula::min));
		table.add("Prod",
				op -> (hasContent(op, 0) && op.peek(0).rank() == 1 && op.constants(1).size() == 1)
						? TensorFacts.integers(op.flag("keep_dims") ? List.of(SizeFormula.ONE) : List.of(),
								List.of(SizeFormula.product(op.sizes(0))))
						: null);
		table.add("Range", SizeRules::range);
		table.add("BroadcastArgs", op -> TensorFacts.vector(SizeFormula.broadcast(op.sizes(0), op.sizes(1))));
		table.add("Pack", op -> (op.attribute("axis").getI() == 0) ? joined(op, op.inputs.size(), true) : null);
		table.add("ConcatV2", op -> (op.peek(0).rank() == 1 || op.peek(op.inputs.size() - 1).holds(SizeFormula.ZERO))
				? joined(op, op.inputs.size() - 1, false) : null);
		table.addMany("Unpack", op -> (hasContent(op, 0) && op.peek(0).rank() == 1)
				? op.sizes(0).stream().map(TensorFacts::scalar).toList() : null);
		table.add("Gather GatherV2",
				op -> (hasContent(op, 0) && op.peek(0).rank() == 1 && hasConstants(op, 1))
						? TensorFacts.integers(op.dims(1),
								op.constants(1).stream().map(index -> op.sizes(0).get(index.intValue())).toList())
						: null);
	}

	/** Tells whether an input is a small integer tensor with known elements. */
	static boolean hasContent(OpFacts op, int input) {
		return op.peek(input).content() != null;
	}

	static boolean hasConstants(OpFacts op, int input) {
		List<SizeFormula> content = op.peek(input).content();
		return content != null && content.stream().allMatch(SizeFormula::isConstant);
	}

	private static boolean givesIndices(OpFacts op) {
		return isIndex(op.outputTypes.get(0));
	}

	private static boolean isIndex(DataType type) {
		return type == DataType.DT_INT32 || type == DataType.DT_INT64;
	}

	private static TensorFacts constant(OpFacts op) {
		TensorProto tensor = op.attribute("value").getTensor();
		Shape shape = Shapes.fromProto(tensor.getTensorShape());
		List<SizeFormula> dims = SizeFormula.declared(shape);
		if (shape.isScalar() && tensor.getDtype() == DataType.DT_FLOAT
				&& TensorProtos.fromProto(tensor).toFloat() == 0) {
			return TensorFacts.fixed(dims).as(Role.ZERO);
		}
		if (dims == null || !givesIndices(op) || shape.size() > OpFacts.MAX_CONTENT) {
			return TensorFacts.fixed(dims);
		}
		return TensorFacts.integers(dims,
				Arrays.stream(TensorProtos.fromProto(tensor).toLongArray()).mapToObj(SizeFormula::of).toList());
	}

	private static List<SizeFormula> shapeOf(OpFacts op, int input) {
		op.take(input);
		return op.dims(input);
	}

	/**
	 * A cast between the two types of indices changes nothing that is followed, and
	 * neither does one from a known boolean.
	 */
	private static @Nullable TensorFacts cast(OpFacts op) {
		DataType from = op.attribute("SrcT").getType();
		boolean keeps = isIndex(from) || (from == DataType.DT_BOOL && hasContent(op, 0));
		// A narrowing cast may reorder large numbers.
		return (givesIndices(op) && keeps && !op.peek(0).is(Role.LARGEST) && !op.peek(0).is(Role.SMALLEST))
				? op.take(0).copy() : null;
	}

	private static SizeFormula divide(SizeFormula a, SizeFormula b, LongBinaryOperator operator) {
		return b.equals(SizeFormula.ZERO) ? a.opaque(b) : a.fold(b, operator);
	}

	private static @Nullable TensorFacts arithmetic(OpFacts op, BinaryOperator<SizeFormula> operator) {
		return givesIndices(op) ? pairwise(op, operator) : null;
	}

	/** Applies an operator to the elements of two short lists of integers. */
	static @Nullable TensorFacts pairwise(OpFacts op, BinaryOperator<SizeFormula> operator) {
		if (!isIndex(op.attribute("T").getType())
				|| op.inputs.stream().anyMatch(input -> input.rank() > 1 || input.elements() == null)) {
			return null;
		}
		List<SizeFormula> left = op.sizes(0);
		List<SizeFormula> right = op.sizes(1);
		return TensorFacts.integers(SizeFormula.broadcast(op.dims(0), op.dims(1)), IntStream
			.range(0, (left.size() == 1) ? right.size() : left.size())
			.mapToObj(i -> operator.apply(left.get((left.size() == 1) ? 0 : i), right.get((right.size() == 1) ? 0 : i)))
			.toList());
	}

	/**
	 * {@code tf.math.bincount} computes its size as {@code min(n, max(n, x))}, which is n
	 * whatever x is.
	 */
	private static @Nullable TensorFacts clamp(OpFacts op) {
		TensorFacts limit = op.take(0);
		TensorFacts other = op.take(1);
		if (limit.only() == null || limit.rank() != 0) {
			return null;
		}
		if (op.type().equals("Minimum")) {
			return (other.is(Role.AT_LEAST) && limit.equals(other.source())) ? limit : null;
		}
		return (other.obstacle() != null && Shape.scalar().equals(GraphBody.shape(op.node, 0)))
				? other.as(Role.AT_LEAST, 0, limit) : null;
	}

	private static @Nullable TensorFacts range(OpFacts op) {
		if (!givesIndices(op)) {
			return null;
		}
		SizeFormula start = op.sizes(0).get(0);
		SizeFormula limit = op.sizes(1).get(0);
		SizeFormula delta = op.sizes(2).get(0);
		boolean counts = start.equals(SizeFormula.ZERO) && delta.equals(SizeFormula.ONE);
		if (counts && limit.equals(SizeFormula.ROWS)) {
			return TensorFacts.of(Dependence.ROW_NUMBER, List.of(limit));
		}
		if (!start.isFixed() || !limit.isFixed() || !delta.isFixed()) {
			return null;
		}
		if (start.isConstant() && limit.isConstant() && delta.equals(SizeFormula.ONE)
				&& limit.factor() - start.factor() <= OpFacts.MAX_CONTENT) {
			return TensorFacts
				.vector(LongStream.range(start.factor(), limit.factor()).mapToObj(SizeFormula::of).toList());
		}
		return TensorFacts.fixed(List.of(counts ? limit : SizeFormula.unknown()));
	}

	private static @Nullable TensorFacts joined(OpFacts op, int count, boolean onNewAxis) {
		if (!givesIndices(op) || op.inputs.stream().limit(count).anyMatch(input -> input.elements() == null)) {
			return null;
		}
		List<SizeFormula> content = IntStream.range(0, count).mapToObj(op::sizes).flatMap(List::stream).toList();
		List<SizeFormula> dims = op.dims(0);
		if (onNewAxis) {
			dims.add(0, SizeFormula.of(count));
		}
		else {
			dims.set(0,
					IntStream.range(0, count)
						.mapToObj(input -> op.dims(input).get(0))
						.reduce(SizeFormula.ZERO, SizeFormula::plus));
		}
		return TensorFacts.integers(dims, content);
	}

}
