package io.tensorflux.internal.optimize;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpTrait;

/**
 * Proves how large the values of float tensors can be, from the weights and from what
 * each op does. A tensor with a bound is finite, so {@link GuardPass} need not look at it
 * in a call. An op without a rule here only costs such a look.
 */
final class Magnitudes {

	private static final double UNKNOWN = Double.POSITIVE_INFINITY;

	/** No sum in a product of two computed tensors has more terms than this. */
	private static final double MAX_TERMS = Integer.MAX_VALUE;

	private final WorkingGraph graph;

	private final Map<String, Double> bounds = new HashMap<>();

	Magnitudes(WorkingGraph graph) {
		this.graph = graph;

	}

	/** Returns what no value of the tensor exceeds in size, or infinity. */
	double bound(String tensor) {
		return this.bounds.computeIfAbsent(tensor,
				name -> this.graph.constant(name).map(this::boundOf).map(Magnitudes::orUnknown).orElse(UNKNOWN));
	}

	void assume(String tensor, double bound) {
		this.bounds.put(tensor, bound);
	}

	List<String> floatInputs(NodeDef node) {
		return GraphBody.dataInputs(node)
			.stream()
			.filter(input -> DType.find(this.graph.type(input)).filter(DType::isFloating).isPresent())
			.toList();
	}

	/** Returns the bound of an op's first output, given those of its inputs. */
	double boundOfResult(NodeDef node) {
		if (node.getOp().equals("Cast")) {
			return boundOfCast(node);
		}
		if (!WorkingGraph.isFloat(node) && !node.getOp().equals("GatherV2")) {
			return UNKNOWN;
		}
		List<String> inputs = floatInputs(node);
		double[] sizes = inputs.stream().mapToDouble(this::bound).toArray();
		double largest = Arrays.stream(sizes).max().orElse(UNKNOWN);
		double sum = Arrays.stream(sizes).sum();
		double product = Arrays.stream(sizes).reduce(1, (a, b) -> a * b);
		if (OpTrait.PRODUCT.matches(node)) {
			return orUnknown(product * inputs.stream().mapToDouble(this::terms).min().orElse(MAX_TERMS));
		}
		if (OpTrait.BATCH_NORM.matches(node)) {
			return orUnknown(boundOfBatchNorm(node, sizes));
		}
		return orUnknown(switch (node.getOp()) {
			case "Pad", "PadV2", "MirrorPad", "ConcatV2", "Pack", "Slice", "StridedSlice", "GatherV2", "Tile",
					"BroadcastTo", "Fill", "OneHot", "Select", "SelectV2", "SpaceToBatchND", "BatchToSpaceND",
					"DepthToSpace", "ResizeNearestNeighbor", "Relu", "Abs", "Neg", "Maximum", "Minimum", "MaxPool" ->
				largest;
			case "Relu6", "Sigmoid", "Tanh", "Softmax", "Erf", "Erfc" -> 6;
			case "Elu", "Selu", "Softplus" -> 2 * largest + 2;
			case "LeakyRelu" -> largest * (1 + Math.abs(Attrs.get(node, "alpha").getF()));
			case "Add", "AddV2", "AddN", "Sub", "BiasAdd" -> sum;
			case "Mul" -> product;
			case "Square", "SquaredDifference" -> sum * sum;
			case "RealDiv" -> sizes[0] / smallest(inputs.get(1), true);
			default -> OpTrait.REARRANGES.matches(node) ? largest : UNKNOWN;
		});
	}

	private double boundOfCast(NodeDef cast) {
		DType source = DType.find(cast.getAttrOrThrow("SrcT").getType()).orElse(null);
		if (source == null || cast.getAttrOrThrow("DstT").getType() != DataType.DT_FLOAT) {
			return UNKNOWN;
		}
		return (source.isInteger() || source == DType.BOOL) ? Math.pow(256, source.byteSize())
				: bound(cast.getInput(0));
	}

	/** Its inputs are the values, the scale, the offset, the mean and the variance. */
	private double boundOfBatchNorm(NodeDef norm, double[] sizes) {
		double variance = smallest(norm.getInput(4), false) + Attrs.get(norm, "epsilon").getF();
		return Attrs.get(norm, "is_training").getB() ? UNKNOWN
				: (sizes[0] + sizes[3]) * sizes[1] / Math.sqrt(variance) + sizes[2];
	}

	/** Returns the least value of a small constant, and NaN for any other tensor. */
	private double smallest(String tensor, boolean absolute) {
		return this.graph.literal(tensor)
			.map(value -> Arrays.stream(value.toDoubleArray())
				.map(number -> absolute ? Math.abs(number) : number)
				.min()
				.orElse(Double.NaN))
			.orElse(Double.NaN);
	}

	/**
	 * A large weight is bounded by its Euclidean norm, because TensorFlow computes that
	 * without a copy and never overlooks a NaN in it.
	 */
	private double boundOf(Constant constant) {
		return (constant instanceof Constant.Literal literal)
				? Arrays.stream(literal.value().toDoubleArray()).map(Math::abs).max().orElse(0)
				: this.graph.weights.norm((Constant.Stored) constant);
	}

	/**
	 * Returns how many times its bound the sizes of a factor's values add up to. For a
	 * norm, that is the square root of their number.
	 */
	private double terms(String factor) {
		return this.graph.constant(factor)
			.map(constant -> (constant instanceof Constant.Stored) ? Math.sqrt((double) constant.shape().size())
					: (double) constant.shape().size())
			.orElse(MAX_TERMS);
	}

	private static double orUnknown(double bound) {
		return Double.isNaN(bound) ? UNKNOWN : bound;
	}

}
