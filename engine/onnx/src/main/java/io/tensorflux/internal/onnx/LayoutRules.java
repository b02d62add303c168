package io.tensorflux.internal.onnx;

import java.util.Arrays;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.tensorflow.proto.DataType;

import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.internal.optimize.WorkingGraph;

import static io.tensorflux.internal.onnx.OpTranslation.axis;
import static io.tensorflux.internal.onnx.OpTranslation.refuseUnless;

/** Translates the ops that rearrange, join, pad or make tensors. */
final class LayoutRules {

	private LayoutRules() {
	}

	static void addTo(OpRules rules) {
		rules.add(OpTrait.IDENTITY.names() + " Snapshot StopGradient PreventGradient", op -> op.in(0));
		rules.add("EnsureShape", LayoutRules::ensureShape);
		rules.add("Shape", op -> op.cast(op.op("Shape", op.in(0)), op.resultType()));
		rules.add("Size", op -> op.cast(op.op("Size", op.in(0)), op.resultType()));
		addRearranging(rules);
		addMaking(rules);
		rules.add("ConcatV2", op -> {
			int last = op.inputCount() - 1;
			Stream<Object> parts = IntStream.range(0, last).filter(i -> op.shape(i).size() != 0).mapToObj(op::in);
			return op.op("Concat",
					Stream.concat(parts, Stream.of(Map.of("axis", axis(op.integers(last)[0], op.rank(0))))).toArray());
		});
		rules.add("Pack", op -> {
			long axis = axis(Attrs.get(op.node, "axis").getI(), op.rank(0) + 1);
			Stream<Object> parts = IntStream.range(0, op.inputCount())
				.mapToObj(i -> op.op("Unsqueeze", op.in(i), new long[] { axis }));
			return op.op("Concat", Stream.concat(parts, Stream.of(Map.of("axis", axis))).toArray());
		});
		rules.add("Pad PadV2 MirrorPad", LayoutRules::pad);
	}

	private static void addRearranging(OpRules rules) {
		rules.add("Reshape", op -> {
			refuseUnless(op.rank(1) == 1);
			// Without this attribute, ONNX takes a zero to mean the length that the axis
			// had.
			return op.op("Reshape", op.in(0), op.longs(1), Map.of("allowzero", op.literal(1).isPresent() ? 0 : 1));
		});
		rules.add("ExpandDims",
				op -> op.op("Unsqueeze", op.in(0), new long[] { axis(op.integers(1)[0], op.rank(0) + 1) }));
		rules.add("Squeeze", op -> {
			long[] named = Attrs.integers(op.node, "squeeze_dims")
				.stream()
				.mapToLong(axis -> axis(axis, op.rank(0)))
				.distinct()
				.toArray();
			return (named.length > 0) ? op.op("Squeeze", op.in(0), named) : op.op("Squeeze", op.in(0));
		});
		rules.add("Transpose", op -> op.transpose(op.in(0),
				Arrays.stream(op.integers(1)).map(axis -> axis(axis, op.rank(0))).toArray()));
		rules.addForFloats("DepthToSpace SpaceToDepth", op -> {
			refuseUnless(Attrs.text(op.node, "data_format").equals("NHWC") && op.rank(0) == 4);
			return WindowRules.channelsLast(op, op.op(op.node.getOp(), WindowRules.channelsFirst(op, 0),
					Map.of("blocksize", Attrs.get(op.node, "block_size").getI())));
		});
	}

	private static void addMaking(OpRules rules) {
		rules.add("Fill", op -> {
			refuseUnless(op.rank(0) == 1 && op.rank(1) == 0 && op.shape(0).size() > 0);
			return op.op("Expand", op.in(1), op.sizes(0));
		});
		rules.add("ZerosLike OnesLike", op -> op.op("Expand", op.like(0, op.node.getOp().equals("OnesLike") ? 1 : 0),
				op.op("Shape", op.in(0))));
		rules.add("Tile", op -> {
			refuseUnless(op.rank(0) > 0);
			return op.op("Tile", op.in(0), op.sizes(1));
		});
		rules.add("BroadcastTo", op -> {
			refuseUnless(op.shape(1).size() > 0 && op.shape(1).size() >= op.rank(0));
			String result = op.op("Expand", op.in(0), op.sizes(1));
			// ONNX would also broadcast the shape to the tensor.
			op.requireEqual(op.op("Shape", result), op.longs(1));
			return result;
		});
		rules.add("Range", op -> {
			refuseUnless(op.type(0) != DataType.DT_FLOAT && op.integers(2)[0] > 0
					&& op.rank(0) + op.rank(1) + op.rank(2) == 0
					&& op.facts.dependsOnlyOnShapes(WorkingGraph.output(op.node)));
			return op.filled(op.op("Range", op.in(0), op.in(1), op.in(2)));
		});
	}

	private static String ensureShape(OpTranslation op) {
		refuseUnless(op.rank(0) == op.resultShape().numDimensions());
		for (int axis = 0; axis < op.rank(0); axis++) {
			if (op.shape(0).get(axis) != op.resultShape().get(axis)) {
				op.requireEqual(op.lengths(op.in(0), axis, axis + 1), op.resultShape().get(axis));
			}
		}
		return op.in(0);
	}

	private static String pad(OpTranslation op) {
		long[] sides = op.integers(1);
		int rank = op.rank(0);
		boolean mirrors = op.node.getOp().equals("MirrorPad");
		refuseUnless(OpRules.isNumber(op.type(0)) && rank > 0 && sides.length == 2 * rank
				&& Arrays.stream(sides).allMatch(side -> side >= 0));
		refuseUnless(!mirrors || (Attrs.text(op.node, "mode").equals("REFLECT")
				&& IntStream.range(0, sides.length).allMatch(i -> sides[i] == 0 || sides[i] < op.shape(0).get(i / 2))));
		long[] amounts = WindowRules.beginningsThenEnds(sides);
		return (op.inputCount() > 2) ? op.op("Pad", op.in(0), amounts, op.in(2))
				: op.op("Pad", op.in(0), amounts, Map.of("mode", mirrors ? "reflect" : "constant"));
	}

}
