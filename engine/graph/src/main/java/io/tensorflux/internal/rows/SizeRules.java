package io.tensorflux.internal.rows;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.BinaryOperator;
import java.util.function.IntPredicate;
import java.util.function.LongBinaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.TensorProto;

import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.rows.TensorFacts.Dependence;
import io.tensorflux.internal.support.Shapes;
import io.tensorflux.internal.support.TensorProtos;

/**
 * Follows arithmetic and comparisons on shapes, so that a later reshape or branch can be
 * understood. True and false count as one and zero.
 */
final class SizeRules {

	private SizeRules() {
	}

	static void addTo(RuleTable table) {
		table.add("Const", SizeRules::constant);
		table.addMany("Shape ShapeN",
				op -> IntStream.range(0, op.inputs.size()).mapToObj(i -> TensorFacts.vector(op.shape(i))).toList());
		table.add("Size", op -> TensorFacts.scalar(SizeFormula.product(op.shape(0))));
		table.add("Rank", op -> TensorFacts.scalar(SizeFormula.of(op.shape(0).size())));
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
				op -> (op.isList(0) && op.constants(1).size() == 1)
						? TensorFacts.integers(op.flag("keep_dims") ? List.of(SizeFormula.ONE) : List.of(),
								List.of(SizeFormula.product(op.sizes(0))))
						: null);
		table.add("Range", SizeRules::range);
		table.add("BroadcastArgs", op -> TensorFacts.vector(SizeFormula.broadcast(op.sizes(0), op.sizes(1))));
		table.add("Pack", op -> (op.attribute("axis").getI() == 0) ? joined(op, op.inputs.size(), true) : null);
		table.add("ConcatV2", op -> (op.peek(0).rank() == 1 || op.peek(op.inputs.size() - 1).holds(SizeFormula.ZERO))
				? joined(op, op.inputs.size() - 1, false) : null);
		table.addMany("Unpack", op -> op.isList(0) ? op.sizes(0).stream().map(TensorFacts::scalar).toList() : null);
		table.add("Gather GatherV2",
				op -> (op.isList(0) && op.hasConstants(1))
						? TensorFacts.integers(op.dims(1),
								op.constants(1).stream().map(index -> op.sizes(0).get(index.intValue())).toList())
						: null);
		table.add("Equal", op -> compare(op, order -> order == 0));
		table.add("NotEqual", op -> compare(op, order -> order != 0));
		table.add("Less", op -> compare(op, order -> order < 0));
		table.add("LessEqual", op -> compare(op, order -> order <= 0));
		table.add("Greater", op -> compare(op, order -> order > 0));
		table.add("GreaterEqual", op -> compare(op, order -> order >= 0));
		table.add("All Min Any Max", SizeRules::extreme);
		table.add("Neg", op -> op.peek(0).content() != null ? TensorFacts.integers(op.dims(0),
				op.sizes(0).stream().map(size -> size.times(SizeFormula.of(-1))).toList()) : null);
		table.add("Fill", SizeRules::fill);
		table.addMany("Split",
				op -> op.isList(1) ? split(op.sizes(1),
						Collections.nCopies(op.outputTypes.size(), (long) op.sizes(1).size() / op.outputTypes.size()))
						: null);
		table.addMany("SplitV", op -> (op.isList(0) && op.hasConstants(1) && !op.constants(1).contains(-1L))
				? split(op.sizes(0), op.constants(1)) : null);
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

	/**
	 * A cast between the two types of indices changes nothing that is followed, and
	 * neither does one from a known boolean.
	 */
	private static @Nullable TensorFacts cast(OpFacts op) {
		DataType from = op.attribute("SrcT").getType();
		boolean keeps = isIndex(from) || (from == DataType.DT_BOOL && op.peek(0).content() != null);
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
	private static @Nullable TensorFacts pairwise(OpFacts op, BinaryOperator<SizeFormula> operator) {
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
			Stream<SizeFormula> lengths = IntStream.range(0, count).mapToObj(input -> op.dims(input).get(0));
			dims.set(0, lengths.reduce(SizeFormula.ZERO, SizeFormula::plus));
		}
		return TensorFacts.integers(dims, content);
	}

	private static @Nullable TensorFacts compare(OpFacts op, IntPredicate holds) {
		if (op.peek(0).is(Role.SPLITS) && op.take(0).equals(op.take(1)) && holds.test(0)) {
			// Ragged code checks that two tensors are divided alike.
			return op.peek(0).as(Role.ALL_TRUE);
		}
		TensorFacts result = pairwise(op, (a, b) -> compare(a, b, holds));
		return (result != null && result.is(Dependence.FIXED)) ? result : null;
	}

	private static SizeFormula compare(SizeFormula a, SizeFormula b, IntPredicate holds) {
		if (a.equals(b) || (a.isConstant() && b.isConstant())) {
			return truth(holds.test(Long.compare(a.factor(), b.factor())));
		}
		if (a.equals(SizeFormula.ROWS) && b.isConstant()) {
			return compareRows(b.factor(), holds);
		}
		return (b.equals(SizeFormula.ROWS) && a.isConstant()) ? compareRows(a.factor(), order -> holds.test(-order))
				: a.opaque(b);
	}

	/** Only calls with at least one row are merged or split. */
	private static SizeFormula compareRows(long bound, IntPredicate holds) {
		return (bound < 1 || (bound == 1 && holds.test(0) == holds.test(1))) ? truth(holds.test(1))
				: SizeFormula.varying();
	}

	private static SizeFormula truth(boolean value) {
		return value ? SizeFormula.ONE : SizeFormula.ZERO;
	}

	private static @Nullable TensorFacts extreme(OpFacts op) {
		boolean whole = op.hasConstants(1) && op.constants(1).size() == op.peek(0).rank() && !op.flag("keep_dims");
		if (whole && op.take(0).is(Role.ALL_TRUE) && op.type().equals("All")) {
			return TensorFacts.scalar(SizeFormula.ONE);
		}
		if (!whole || op.peek(0).content() == null) {
			return null;
		}
		BinaryOperator<SizeFormula> pick = op.type().matches("Any|Max") ? SizeFormula::max : SizeFormula::min;
		return op.sizes(0).stream().reduce(pick).map(TensorFacts::scalar).orElse(null);
	}

	private static @Nullable TensorFacts fill(OpFacts op) {
		SizeFormula element = op.peek(1).only();
		if (element == null) {
			return null;
		}
		List<SizeFormula> dims = op.sizes(0);
		SizeFormula count = SizeFormula.product(dims);
		if (dims.stream().allMatch(SizeFormula::isConstant) && count.factor() >= 0
				&& count.factor() <= OpFacts.MAX_CONTENT) {
			op.take(1);
			return TensorFacts.integers(dims, Collections.nCopies((int) count.factor(), element));
		}
		return (element.equals(SizeFormula.ONE) && !count.isFixed()) ? op.computed(dims).as(Role.ONES) : null;
	}

	private static List<TensorFacts> split(List<SizeFormula> content, List<Long> lengths) {
		List<SizeFormula> rest = new ArrayList<>(content);
		return lengths.stream()
			.map(length -> TensorFacts
				.vector(IntStream.range(0, length.intValue()).mapToObj(i -> rest.remove(0)).toList()))
			.toList();
	}

}
