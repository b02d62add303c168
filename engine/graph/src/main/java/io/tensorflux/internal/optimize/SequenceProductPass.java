package io.tensorflux.internal.optimize;

import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;

/**
 * Writes the product of a sequence and constant weights as a plain matrix product between
 * two reshapes, which has a faster kernel. Keras saves such products as {@code Einsum} in
 * attention, and as a batch of products in dense layers.
 */
public final class SequenceProductPass {

	/** The axes that stay, those that are summed over, and those that the weights add. */
	private static final Pattern PROJECTION = Pattern.compile("([a-zA-Z]+)([a-zA-Z]+),\\2([a-zA-Z]+)->\\1\\3");

	private SequenceProductPass() {
	}

	public static void apply(WorkingGraph graph) {
		graph.rewriteEach(Set.of("Einsum", "BatchMatMulV2"), product -> {
			if (WorkingGraph.isFloat(product) && product.getInputCount() == 2) {
				graph.constant(product.getInput(1))
					.ifPresent(constant -> rewrite(graph, product, constant, summedAxes(product, constant)));
			}
		});
	}

	/**
	 * Returns how many of the input's last axes meet the weights' first ones, or zero for
	 * another kind of product.
	 */
	private static int summedAxes(NodeDef product, FrozenValue constant) {
		if (product.getOp().equals("BatchMatMulV2")) {
			return (constant.shape().numDimensions() == 2 && !Attrs.get(product, "adj_x").getB()
					&& !Attrs.get(product, "adj_y").getB()) ? 1 : 0;
		}
		Matcher equation = PROJECTION.matcher(Attrs.text(product, "equation"));
		if (!equation.matches()) {
			return 0;
		}
		String axes = equation.group(1) + equation.group(2) + equation.group(3);
		return (axes.chars().distinct().count() == axes.length()) ? equation.group(2).length() : 0;
	}

	private static void rewrite(WorkingGraph graph, NodeDef product, FrozenValue constant, int summed) {
		String input = product.getInput(0);
		Shape shape = graph.shape(input);
		int kept = shape.numDimensions() - summed;
		if (summed == 0 || kept < 1 || constant.shape().size() == 0
				|| !shape.takeLast(summed).equals(constant.shape().take(summed))) {
			return;
		}
		String name = product.getName();
		long depth = constant.shape().take(summed).size();
		Shape added = constant.shape().takeLast(constant.shape().numDimensions() - summed);
		Map<String, AttrValue> reshape = Attrs.map("T", DataType.DT_FLOAT, "Tshape", DataType.DT_INT64);
		String rows = (kept == 1 && summed == 1) ? input : graph.add(name + "/rows", "Reshape", reshape,
				Shape.of(-1, depth), input, graph.add(name + "/rows/shape", Tensor.of(new long[] { -1, depth })));
		String result = graph.add(name + "/product", "MatMul", Attrs.map("T", DataType.DT_FLOAT),
				Shape.of(-1, added.size()), rows,
				graph.add(name + "/matrix", graph.weights.reshaped(constant, depth, added.size())));
		if (kept > 1 || added.numDimensions() > 1) {
			result = graph.add(name + "/result", "Reshape", reshape, shape.take(kept).append(added), result,
					resultShape(graph, name, input, shape.take(kept), added));
		}
		graph.redirect(Map.of(WorkingGraph.output(product), result));
		graph.count(Rewrite.FLATTENED_PRODUCT);
	}

	private static String resultShape(WorkingGraph graph, String name, String input, Shape kept, Shape added) {
		if (Arrays.stream(kept.asArray()).filter(length -> length <= 0).count() <= 1) {
			return graph.add(name + "/shape", Tensor.of(kept.append(added).asArray()));
		}
		DataType index = DataType.DT_INT64;
		String all = graph.add(name + "/shape", "Shape", Attrs.map("T", DataType.DT_FLOAT, "out_type", index), input);
		String first = graph.add(name + "/shape", "Slice", Attrs.map("T", index, "Index", index), all,
				graph.add(name + "/from", Tensor.of(new long[] { 0 })),
				graph.add(name + "/count", Tensor.of(new long[] { kept.numDimensions() })));
		return graph.add(name + "/shape", "ConcatV2", Attrs.map("T", index, "N", 2, "Tidx", DataType.DT_INT32), first,
				graph.add(name + "/added", Tensor.of(added.asArray())), graph.add(name + "/axis", Tensor.scalar(0)));
	}

}
