package io.tensorflux.internal.onnx;

import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

import org.tensorflow.Operand;
import org.tensorflow.proto.DataType;

import static io.tensorflux.internal.onnx.OpCase.of;
import static io.tensorflux.internal.onnx.OpCase.ofIds;
import static io.tensorflux.internal.onnx.RawOps.ints;

/** The cases of {@link OpRulesTests} for the ops that have no window. */
final class OpCases {

	private OpCases() {
	}

	static Stream<OpCase> arithmetic() {
		Stream<OpCase> unary = each(
				"Relu Relu6 LeakyRelu Elu Selu Softplus Softsign Tanh Sigmoid Erf Exp Sin Cos Floor Ceil Round Sign Abs Neg Square Reciprocal IsNan ZerosLike OnesLike Softmax LogSoftmax L2Loss",
				(g, op) -> g.onX(op));
		Stream<OpCase> positive = each("Log Sqrt Rsqrt", (g, op) -> g.op(op, g.op("AddV2", g.onX("Abs"), 2f)));
		Stream<OpCase> binary = each(
				"AddV2 Sub Mul RealDiv Maximum Minimum SquaredDifference Less LessEqual Greater GreaterEqual Equal NotEqual BiasAdd",
				(g, op) -> g.onX(op, g.weights(6)));
		Stream<OpCase> others = Stream.of(
				rows("a rare event", g -> g.op("Sigmoid", g.op("Sub", g.op("Tanh", g.x()), 18f))),
				rows("Pow", g -> g.op("Pow", g.onX("Abs"), 1.5f)),
				rows("DivNoNan", g -> g.onX("DivNoNan", g.onX("Relu"))),
				rows("AddN", g -> g.op("AddN", List.of(g.x(), g.onX("Relu"), g.onX("Abs")))),
				rows("Select", g -> g.op("Select", g.onX("Less", 0f), g.onX("Abs"), g.onX("Tanh"))),
				rows("SelectV2", g -> g.op("SelectV2",
						g.op("LogicalOr", g.onX("Less", -0.5f), g.op("LogicalNot", g.onX("Less", 0.5f))), g.x(), 7f)),
				rows("Cast", g -> g.cast(g.onX("Exp"), DataType.DT_INT32)),
				ofIds("FloorDiv", g -> g.op("FloorDiv", g.onX("Sub", 5), 2)),
				ofIds("FloorMod", g -> g.op("FloorMod", g.onX("Sub", 5), 3)),
				ofIds("Maximum", g -> g.onX("Maximum", 3)),
				of("colours", g -> g.op("RealDiv", g.onX("Sub", g.weights(3)), g.weights(1, 1, 1, 3)), -1, 5, 4, 3),
				of("batch norm", g -> batchNorm(g, false), -1, -1, 4, 3),
				of("batch norm in training", g -> batchNorm(g, true), -1, 5, 4, 3));
		return Stream.of(unary, positive, binary, others).flatMap(cases -> cases);
	}

	static Stream<OpCase> axes() {
		return Stream
			.of(each("Sum Mean Max Min Prod ArgMax ArgMin Cumsum", (g, op) -> g.onX(op, 1)),
					each("All Any", (g, op) -> g.op(op, g.onX("Less", 0.5f), 1)),
					Stream.of(rows("Sum over no axis", g -> g.onX("Sum", ints())),
							rows("Cumsum backwards",
									g -> g.onX("Cumsum", -1, Map.of("exclusive", true, "reverse", true))),
							of("Mean of pixels", g -> g.onX("Mean", ints(1, 2)), -1, -1, -1, 3)))
			.flatMap(cases -> cases);
	}

	static Stream<OpCase> layout() {
		int[][] sides = { { 0, 0 }, { 1, 2 }, { 2, 0 } };
		return Stream.of(rows("Reshape", g -> g.onX("Reshape", ints(-1, 3))),
				rows("Reshape by its shape", g -> g.onX("Reshape", g.pack(g.length(0), -1))),
				rows("ExpandDims and Squeeze",
						g -> g.op("Squeeze", g.onX("ExpandDims", -2), Map.of("squeeze_dims", ints(2)))),
				rows("Transpose", g -> g.onX("Transpose", ints(2, 0, 1))),
				rows("ConcatV2", g -> g.op("ConcatV2", List.of(g.x(), g.onX("Abs")), 1)),
				rows("Pack", g -> g.op("Pack", List.of(g.x(), g.onX("Abs")), Map.of("axis", -1))),
				rows("Pad", g -> g.onX("Pad", (Object) sides)), rows("PadV2", g -> g.onX("PadV2", sides, 3f)),
				rows("MirrorPad", g -> g.onX("MirrorPad", sides, Map.of("mode", "REFLECT"))),
				rows("Tile", g -> g.onX("Tile", ints(1, 2, 3))),
				rows("Fill", g -> g.op("Fill", g.pack(g.op("Sub", g.length(1), 2), 2), 3f)),
				rows("BroadcastTo", g -> g.op("BroadcastTo", g.weights(6), g.onX("Shape"))),
				rows("Range", g -> g.op("Range", 2, g.length(1), 1)),
				of("SpaceToDepth", g -> g.onX("SpaceToDepth", Map.of("block_size", 2)), -1, -1, 4, 3),
				of("DepthToSpace", g -> g.onX("DepthToSpace", Map.of("block_size", 2)), -1, -1, 3, 8));
	}

	static Stream<OpCase> selection() {
		return Stream.of(ofIds("an embedding", g -> g.op("GatherV2", g.weights(OpRulesTests.IDS, 4), g.x(), 0)),
				ofIds("OneHot", g -> g.onX("OneHot", 5, 2f, -1f)),
				rows("GatherV2", g -> g.onX("GatherV2", ints(2, 0), 1)),
				rows("Slice", g -> g.onX("Slice", ints(0, 2, 1), ints(-1, -1, 3))),
				rows("Slice of a fixed length", g -> g.onX("Slice", ints(0, 1, 0), ints(-1, 3, -1))),
				rows("x[:, 2:-1:2]", g -> g.onX("StridedSlice", ints(0, 2), ints(0, -1), ints(1, 2),
						Map.of("begin_mask", 1, "end_mask", 1))),
				rows("x[:, -3]",
						g -> g
							.onX("StridedSlice", ints(0, -3), ints(0, -2), ints(1, 1),
									Map.of("begin_mask", 1, "end_mask", 1, "shrink_axis_mask", 2))),
				rows("x[..., None, ::-2]",
						g -> g.onX("StridedSlice", ints(0, 0, 0), ints(0, 0, 0), ints(1, 1, -2),
								Map.of("ellipsis_mask", 1, "new_axis_mask", 2, "begin_mask", 4, "end_mask", 4))),
				rows("ReverseV2", g -> g.onX("ReverseV2", ints(1, -1))),
				rows("Split", g -> g.op("Split", 2, g.x(), Map.of("num_split", 3)).op().output(1)),
				rows("SplitV", g -> g.onX("SplitV", ints(2, -1), -1, Map.of("num_split", 2)).op().output(1)),
				rows("Unpack", g -> g.onX("Unpack", Map.of("num", 6, "axis", 2)).op().output(4)),
				rows("MatrixBandPart", g -> g.onX("MatrixBandPart", -1, 0)));
	}

	static Stream<OpCase> products() {
		return Stream.of(of("MatMul", g -> g.onX("MatMul", g.weights(4, 6), Map.of("transpose_b", true)), -1, 6),
				// A weight of this size leaves its packed form at an odd offset.
				of("odd weights", g -> g.op("MatMul", g.onX("MatMul", g.weights(75, 7)), g.weights(7, 301)), -1, 75),
				rows("BatchMatMulV2", g -> g.onX("BatchMatMulV2", g.x(), Map.of("adj_y", true))),
				rows("heads", g -> einsum(g, "abc,cde->abde", g.x(), g.weights(6, 2, 3))),
				rows("an ellipsis", g -> einsum(g, "...c,dc->...d", g.x(), g.weights(2, 6))),
				of("scores", g -> einsum(g, "aecd,abcd->acbe", g.x(), g.onX("Abs")), -1, -1, 2, 3),
				of("joined heads", g -> einsum(g, "abcd,cde->abe", g.x(), g.weights(2, 3, 5)), -1, -1, 2, 3));
	}

	static Operand<?> einsum(RawOps g, String equation, Operand<?> left, Operand<?> right) {
		return g.op("Einsum", List.of(left, right), Map.of("equation", equation));
	}

	private static Operand<?> batchNorm(RawOps g, boolean training) {
		return g.onX("FusedBatchNormV3", g.weights(3), g.weights(3), g.weights(3), g.op("Exp", g.weights(3)),
				Map.of("is_training", training));
	}

	private static Stream<OpCase> each(String ops, BiFunction<RawOps, String, Operand<?>> body) {
		return Stream.of(ops.split(" ")).map(op -> rows(op, g -> body.apply(g, op)));
	}

	private static OpCase rows(String name, Function<RawOps, Operand<?>> body) {
		return of(name, body, -1, -1, 6);
	}

}
