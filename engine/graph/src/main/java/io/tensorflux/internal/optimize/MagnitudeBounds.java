package io.tensorflux.internal.optimize;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpTrait;

/**
 * Proves how large the values of float tensors can be, from the weights and from what
 * each op does. A tensor with a bound is finite, so {@link GuardPass} need not look at it
 * in a call. An op without a rule here only costs such a look.
 */
public final class MagnitudeBounds {

	/** Up to this size, the rounding of an offset is below 1e-4 of a result near one. */
	public static final double MAX_OFFSET = 256;

	private static final double UNKNOWN = Double.POSITIVE_INFINITY;

	/** No sum in a product of two computed tensors has more terms than this. */
	private static final double MAX_TERMS = Integer.MAX_VALUE;

	/**
	 * A constant below this is taken for a mask, which removes a score before a softmax.
	 */
	private static final double MASKING_OFFSET = -1e4;

	private final WorkingGraph graph;

	/** Tells whether a tensor is known not to be empty. The mean of nothing is NaN. */
	private final Predicate<String> isFilled;

	private final Map<String, Double> bounds = new HashMap<>();

	MagnitudeBounds(WorkingGraph graph, Predicate<String> isFilled) {
		this.graph = graph;
		this.isFilled = isFilled;
	}

	/**
	 * Finds an op that adds or subtracts a large constant, as one does that centres
	 * timestamps or prices. Real inputs lie close to that constant, so the difference
	 * keeps only their last bits. Folding and freezing both change the order of the
	 * arithmetic around it, and no made-up input comes close enough to show the harm.
	 * @param keepsArithmetic whether an offset on an argument stays as it is written, and
	 * so is harmless
	 */
	static Optional<NodeDef> findLargeOffset(WorkingGraph graph, boolean keepsArithmetic) {
		Predicate<Tensor> isLarge = offsets -> Arrays.stream(offsets.toDoubleArray())
			.anyMatch(offset -> Math.abs(offset) > MAX_OFFSET);
		return graph.inRunningOrder()
			.stream()
			.filter(node -> OpTrait.SHIFTS.matches(node) && WorkingGraph.isFloat(node))
			.filter(node -> graph.literals(node).stream().anyMatch(isLarge))
			.filter(node -> !isMask(graph, node) && !(keepsArithmetic && centresArgument(graph, node)))
			.findFirst();
	}

	private static boolean isMask(WorkingGraph graph, NodeDef shift) {
		return !shift.getOp().equals("Sub")
				&& graph.soleReader(shift).filter(next -> next.getOp().equals("Softmax")).isPresent()
				&& graph.literals(shift)
					.stream()
					.flatMapToDouble(mask -> Arrays.stream(mask.toDoubleArray()))
					.allMatch(offset -> offset == 0 || offset <= MASKING_OFFSET);
	}

	/** TensorFlow would merge the offset with a second one, even in the saved graph. */
	private static boolean centresArgument(WorkingGraph graph, NodeDef shift) {
		return graph.arguments().contains(shift.getInput(0))
				&& graph.readers(shift.getName()).stream().map(graph::node).noneMatch(OpTrait.SHIFTS::matches);
	}

	/** Returns what no value of the tensor exceeds in size, or infinity. */
	double bound(String tensor) {
		return this.bounds.computeIfAbsent(tensor,
				name -> this.graph.constant(name).map(this::boundOf).map(MagnitudeBounds::orUnknown).orElse(UNKNOWN));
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
		Optional<FusedBounds> fused = FusedBounds.of(node);
		if (fused.isPresent()) {
			return orUnknown(fused.get().offset() + fused.get().gain() * floatInputs(node).stream()
				.filter(input -> this.graph.constant(input).isEmpty())
				.mapToDouble(this::bound)
				.max()
				.orElse(0));
		}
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
			return orUnknown(product * terms(node, inputs));
		}
		if (OpTrait.BATCH_NORM.matches(node)) {
			return orUnknown(boundOfBatchNorm(node, sizes));
		}
		return orUnknown(switch (node.getOp()) {
			case "Pad", "PadV2", "MirrorPad", "ConcatV2", "Pack", "Slice", "StridedSlice", "GatherV2", "Tile",
					"BroadcastTo", "Fill", "OneHot", "Select", "SelectV2", "SpaceToBatchND", "BatchToSpaceND",
					"DepthToSpace", "ResizeNearestNeighbor", "Relu", "Abs", "Neg", "Maximum", "Minimum", "MaxPool",
					"MaxPool3D", "ReverseV2", "SpaceToDepth", "ZerosLike", "Split", "SplitV", "Unpack" ->
				largest;
			case "Mean", "AvgPool", "AvgPool3D" ->
				(this.isFilled.test(inputs.get(0)) && largest * MAX_TERMS < Float.MAX_VALUE) ? largest : UNKNOWN;
			case "Max", "Min" -> this.isFilled.test(inputs.get(0)) ? largest : UNKNOWN;
			case "ResizeBilinear" -> 4 * largest;
			case "Relu6" -> 6;
			case "Erfc" -> 2;
			case "Sigmoid", "Tanh", "Softmax", "Erf", "OnesLike" -> 1;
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

	/** A batch norm's inputs are the values, scale, offset, mean and variance. */
	private double boundOfBatchNorm(NodeDef norm, double[] sizes) {
		double variance = smallest(norm.getInput(4), false) + Attrs.get(norm, "epsilon").getF();
		return Attrs.get(norm, "is_training").getB() ? UNKNOWN
				: (sizes[0] + sizes[3]) * sizes[1] / Math.sqrt(variance) + sizes[2];
	}

	/** Returns the least value of a small constant, and NaN for any other tensor. */
	private double smallest(String tensor, boolean absolute) {
		double[] values = this.graph.literal(tensor).map(Tensor::toDoubleArray).orElse(new double[0]);
		return Arrays.stream(values).map(number -> absolute ? Math.abs(number) : number).min().orElse(Double.NaN);
	}

	/**
	 * A large weight is bounded by the largest Euclidean norm of its columns, because
	 * TensorFlow computes those without a copy and never overlooks a NaN in them.
	 */
	private double boundOf(FrozenValue constant) {
		Tensor sizes = (constant.stored() == null) ? Objects.requireNonNull(constant.literal())
				: constant.shape().isScalar() ? constant.stored().read() : constant.stored()
					.apply("EuclideanNorm", Attrs.map("T", constant.type(), "Tidx", DataType.DT_INT32),
							List.of(Tensor
								.of(IntStream.range(0, Math.max(1, constant.shape().numDimensions() - 1)).toArray())))
					.use(StoredWeight::read);
		return Arrays.stream(sizes.toDoubleArray()).map(Math::abs).max().orElse(0);
	}

	/**
	 * Returns the factor by which a product can exceed the product of its inputs' bounds.
	 * That is the number of terms in one sum, or its square root if the sum runs along a
	 * column whose norm is the bound.
	 */
	private double terms(NodeDef product, List<String> factors) {
		FrozenValue weights = this.graph.constant(factors.get(factors.size() - 1)).orElse(null);
		boolean sumsColumns = OpTrait.CONVOLUTION.matches(product) || (product.getOp().contains("MatMul")
				&& !Attrs.get(product, "transpose_b").getB() && !Attrs.get(product, "adj_y").getB());
		if (weights != null && sumsColumns && weights.shape().size() > 0) {
			Shape shape = weights.shape();
			if (product.getOp().equals("DepthwiseConv2dNative")) {
				return (double) shape.take(2).size();
			}
			return Math.pow((double) shape.take(shape.numDimensions() - 1).size(),
					(weights.stored() != null) ? 0.5 : 1);
		}
		return factors.stream()
			.flatMap(factor -> this.graph.constant(factor).stream())
			.mapToDouble(constant -> (double) constant.shape().size())
			.min()
			.orElse(MAX_TERMS);
	}

	private static double orUnknown(double bound) {
		return Double.isNaN(bound) ? UNKNOWN : bound;
	}

}
