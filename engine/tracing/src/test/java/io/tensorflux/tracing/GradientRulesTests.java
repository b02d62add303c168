package io.tensorflux.tracing;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.Operand;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.DataType;
import org.tensorflow.types.TFloat64;
import org.tensorflow.types.TInt32;

import io.tensorflux.Autodiff;
import io.tensorflux.Control;
import io.tensorflux.DType;
import io.tensorflux.FunctionBuilder;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfOperands;
import io.tensorflux.TracedFunction;
import io.tensorflux.internal.autodiff.GradientTableTests;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.trace.OpRequest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

/**
 * Checks every rule against central differences, at first and second order, traced and
 * eagerly.
 */
class GradientRulesTests extends EngineTest {

	private static final double STEP = 1e-5;

	private static final List<Long> ONES = List.of(1L, 1L, 1L, 1L);

	private static final List<Case> CASES = new ArrayList<>();

	private static final Set<String> SEEN = new HashSet<>();

	GradientRulesTests() {
		super(FULL_PROFILE);
	}

	static {
		for (String op : "Identity Snapshot Neg Abs Square Exp Expm1 Sin Cos Tan Sinh Cosh Asin Acos Atan Asinh Atanh Erf Erfc Tanh Sigmoid Softplus Softsign Elu Selu Relu LeakyRelu Softmax LogSoftmax L2Loss"
			.split(" ")) {
			add(op, "2,3", g -> g.op(op, g.x(0)));
		}
		for (String op : "Sqrt Rsqrt Reciprocal Log Log1p".split(" ")) {
			add(op, "2,3", g -> g.op(op, g.op("Exp", g.x(0))));
		}
		for (String op : "Add AddV2 Sub Mul MulNoNan Atan2 FloorMod SquaredDifference Maximum Minimum".split(" ")) {
			add(op, "2,1,3 4,1", g -> g.op(op, g.x(0), g.x(1)));
		}
		for (String op : "Div RealDiv DivNoNan Xdivy".split(" ")) {
			add(op, "2,1,3 4,1", g -> g.op(op, g.x(0), g.op("Exp", g.x(1))));
		}
		add("Pow", "2,3 3", g -> g.op("Pow", g.op("Exp", g.x(0)), g.x(1)));
		add("Cast", "3", g -> g.tf().dtypes.cast(g.x(0), TFloat64.class));
		add("Xlogy", "2,3 3", g -> g.op("Xlogy", g.x(0), g.op("Exp", g.x(1))));
		add("CheckNumericsV2", "3", g -> g.tf().debugging.checkNumerics(g.x(0), "m"));
		add("Relu6", "9", g -> g.op("Relu6", g.op("Mul", g.x(0), g.tf().constant(9.0))));
		add("AddN", "3 3", g -> g.start("AddN").list(List.of(g.x(0), g.x(1), g.x(0))).first());
		add("SelectV2", "2,3 3", g -> g.op("SelectV2", g.tf().array(true, false, true), g.x(0), g.x(1)));
		add("ClipByValue", "9 9 9", g -> g.op("ClipByValue", g.x(0),
				g.op("Sub", g.op("Square", g.x(1)), g.tf().constant(1.0)), g.op("Square", g.x(2))));
		add("checks", "3",
				g -> g.start("CheckNumerics", g.start("EnsureShape", g.x(0)).attr("shape", Shape.of(3)).first())
					.attr("message", "m")
					.first());
		for (boolean wide : List.of(false, true)) {
			withAxes(wide);
		}
		for (int flags = 0; flags < 4; flags++) {
			boolean left = flags % 2 == 1;
			boolean right = flags > 1;
			String shapes = (left ? "3,2" : "2,3") + " " + (right ? "4,3" : "3,4");
			add("MatMul " + flags, shapes,
					g -> g.start("MatMul", g.x(0), g.x(1))
						.attr("transpose_a", left)
						.attr("transpose_b", right)
						.first());
			add("BatchMatMul " + flags, "2," + shapes,
					g -> g.start(left ? "BatchMatMulV2" : "BatchMatMulV3", g.x(0), g.x(1))
						.attrs(left ? Map.of() : Attrs.map("Tout", DataType.DT_DOUBLE))
						.attr("adj_x", left)
						.attr("adj_y", right)
						.first());
		}
		add("Einsum", "2,3,2 2,4,2",
				g -> g.start("Einsum").list(List.of(g.x(0), g.x(1))).attr("equation", "bqd,bkd->bqk").first());
		add("Einsum with an ellipsis", "2,2,3 3,2",
				g -> g.start("Einsum").list(List.of(g.x(0), g.x(1))).attr("equation", "...i,ij->...j").first());
		add("BiasAdd", "2,3 3", g -> g.op("BiasAdd", g.x(0), g.x(1)));
		add("SoftmaxCrossEntropy", "2,3 2,3",
				g -> g.op("SoftmaxCrossEntropyWithLogits", g.x(0), g.op("Softmax", g.x(1))));
		for (String op : List.of("Conv2D", "DepthwiseConv2dNative")) {
			add(op, "1,4,3,2 2,2,2,2",
					g -> g.start(op, g.x(0), g.x(1))
						.attr("strides", List.of(1, 2, 2, 1))
						.attr("padding", "SAME")
						.first());
		}
		add("AvgPool", "1,3,3,2",
				g -> g.start("AvgPool", g.x(0))
					.attr("ksize", List.of(1, 2, 2, 1))
					.attr("strides", ONES)
					.attr("padding", "SAME")
					.first());
		add("MaxPool", "1,3,3,2",
				g -> g.tf().nn.maxPool(g.x(0), g.tf().array(1, 2, 2, 1), g.tf().array(1, 1, 1, 1), "VALID"));
		add("Pack", "2,3 2,3", g -> g.start("Pack").list(List.of(g.x(0), g.x(1))).attr("axis", -1).first());
		add("Unpack", "2,3", g -> g.start("Unpack", g.x(0)).attr("axis", 1).attr("num", 3).build().output(1));
		add("Split", "2,4", g -> g.start("Split", g.tf().constant(1), g.x(0)).attr("num_split", 2).first());
		add("Acosh", "3", g -> g.op("Acosh", g.op("Exp", g.op("Abs", g.x(0)))));
		add("Select", "3,2 3,2", g -> g.op("Select", g.tf().array(true, false, true), g.x(0), g.x(1)));
		add("BatchMatMul", "2,2,3 2,3,2", g -> g.op("BatchMatMul", g.x(0), g.x(1)));
		add("TopKV2", "2,2,4", g -> g.op("TopKV2", g.x(0), g.tf().constant(2)));
		pictures();
		controlFlow();
	}

	private static void pictures() {
		List<Integer> ones = List.of(1, 1, 1, 1, 1);
		add("Conv3D", "1,3,2,3,2 2,1,2,2,2",
				g -> g.start("Conv3D", g.x(0), g.x(1)).attr("strides", ones).attr("padding", "SAME").first());
		add("Conv2D in groups", "1,3,3,4 2,2,2,4",
				g -> g.tf().nn.conv2d(g.sized(0, -1, -1, -1, 4), g.sized(1, 2, 2, 2, 4), ONES, "SAME"));
		add("Conv2D with a group for each channel", "1,3,3,2 2,2,1,4",
				g -> g.tf().nn.conv2d(g.sized(0, -1, -1, -1, 2), g.sized(1, 2, 2, 1, 4), ONES, "VALID"));
		add("Conv3D in groups", "1,2,2,2,4 2,1,2,2,2",
				g -> g.start("Conv3D", g.sized(0, -1, -1, -1, -1, 4), g.sized(1, 2, 1, 2, 2, 2))
					.attr("strides", ones)
					.attr("padding", "SAME")
					.first());
		add("MaxPool with attributes", "1,3,3,2",
				g -> g.start("MaxPool", g.x(0))
					.attr("ksize", List.of(1, 2, 2, 1))
					.attr("strides", ONES)
					.attr("padding", "VALID")
					.first());
		add("ResizeNearestNeighbor", "1,2,3,2",
				g -> g.start("ResizeNearestNeighbor", g.x(0), g.tf().array(3, 5))
					.attr("half_pixel_centers", true)
					.first());
		add("SpaceToDepth", "1,2,4,1", g -> g.start("SpaceToDepth", g.x(0)).attr("block_size", 2).first());
		add("SpaceToBatchND", "1,3,2",
				g -> g.op("SpaceToBatchND", g.x(0), g.tf().array(2), g.tf().constant(new int[][] { { 1, 0 } })));
	}

	/**
	 * These have float32 kernels only. They are linear nearly everywhere, so a large step
	 * is exact enough.
	 */
	@ParameterizedTest
	@ValueSource(strings = { "ResizeBilinear", "ResizeBicubic", "ScaleAndTranslate", "AvgPool3D", "MaxPool3D" })
	void float32OpsMatchFiniteDifferences(String op) {
		boolean pool = op.endsWith("3D");
		Tensor[] point = { Tensor.of(IntStream.range(0, 18).map(i -> i * 7 % 18).toArray())
			.cast(DType.FLOAT32)
			.reshape(pool ? new long[] { 1, 3, 3, 2, 1 } : new long[] { 1, 3, 3, 2 }) };
		TracedFunction function = this.context.define(op).input("x").body((tf, in) -> {
			OpRequest request = OpRequest.of(tf, op, in.get(0));
			if (pool) {
				request.attr("ksize", List.of(1, 2, 2, 2, 1))
					.attr("strides", List.of(1, 1, 1, 1, 1))
					.attr("padding", "SAME");
			}
			else if (op.startsWith("Resize")) {
				request.inputs(tf.array(4, 2)).attr("half_pixel_centers", true);
			}
			else {
				request.inputs(tf.array(4, 2), tf.array(1.3f, 0.7f), tf.array(0f, 0f));
			}
			Operand<?> y = weigh(tf,
					List.of(tf.math.mul(tf.dtypes.cast(request.first(), TFloat64.class), tf.constant(0.1))));
			return List.of(y, Autodiff.gradient(tf, y, in.get(0)));
		});
		assertThat(function.call(point).get(1).toDoubleArray())
			.containsExactly(differences(function, "output_0", point, 0, 0.1), within(1e-3));
		function.graph().operations().forEach(node -> SEEN.add(node.type()));
	}

	private static void withAxes(boolean wide) {

		BiFunction<Inputs, Object, Operand<?>> index = (g, value) -> {
			Tensor tensor = (value instanceof Integer number) ? Tensor.scalar(number)
					: ((value instanceof int[] flat) ? Tensor.of(flat) : Tensor.of((int[][]) value));
			return TfOperands.constant(g.tf(), tensor.cast(wide ? DType.INT64 : DType.INT32));
		};
		String width = wide ? " int64" : " int32";
		for (String op : "Sum Mean Max Min Prod EuclideanNorm".split(" ")) {
			add(op + width, "2,3,2", g -> g.op(op, g.x(0), index.apply(g, new int[] { 0, -1 })));
			add(op + " kept" + width, "2,3",
					g -> g.start(op, g.x(0), index.apply(g, 1)).attr("keep_dims", true).first());
		}
		add("Cumprod" + width, "2,3",
				g -> g.start("Cumprod", g.x(0), index.apply(g, -1)).attr("reverse", true).first());
		add("Cumsum" + width, "2,3",
				g -> g.start("Cumsum", g.x(0), index.apply(g, -1)).attr("exclusive", true).first());
		add("Reshape" + width, "2,3", g -> g.op("Squeeze",
				g.op("ExpandDims", g.op("Reshape", g.x(0), index.apply(g, new int[] { 3, -1 })), index.apply(g, 1))));
		add("Transpose" + width, "2,3,2", g -> g.op("Transpose", g.x(0), index.apply(g, new int[] { 1, 2, 0 })));
		add("ReverseV2" + width, "2,3", g -> g.op("ReverseV2", g.x(0), index.apply(g, new int[] { 1 })));
		add("MatrixBandPart" + width, "3,3",
				g -> g.op("MatrixBandPart", g.x(0), index.apply(g, -1), index.apply(g, 0)));
		add("BroadcastTo" + width, "3,1", g -> g.op("BroadcastTo", g.x(0), index.apply(g, new int[] { 2, 3, 2 })));
		add("Fill" + width, "", g -> g.op("Fill", index.apply(g, new int[] { 2, 2 }), g.x(0)));
		add("Tile" + width, "2,3", g -> g.op("Tile", g.x(0), index.apply(g, new int[] { 3, 2 })));
		add("ConcatV2" + width, "2,1 2,3",
				g -> g.start("ConcatV2").list(List.of(g.x(0), g.x(1), g.x(0))).inputs(index.apply(g, -1)).first());
		add("SplitV" + width, "2,4",
				g -> g.start("SplitV", g.x(0), index.apply(g, new int[] { 1, 3 }), g.tf().constant(1))
					.attr("num_split", 2)
					.build()
					.output(1));
		add("Slice" + width, "3,4",
				g -> g.op("Slice", g.x(0), index.apply(g, new int[] { 1, 1 }), index.apply(g, new int[] { -1, 2 })));
		add("StridedSlice" + width, "3,4",
				g -> g
					.start("StridedSlice", g.x(0), index.apply(g, new int[] { 1, 3 }),
							index.apply(g, new int[] { 2, 0 }), index.apply(g, new int[] { 1, -2 }))
					.attr("shrink_axis_mask", 1)
					.first());
		add("Pad" + width, "2,2 ",
				g -> g.op("PadV2", g.op("Pad", g.x(0), index.apply(g, new int[][] { { 1, 0 }, { 0, 2 } })),
						index.apply(g, new int[][] { { 0, 1 }, { 1, 0 } }), g.x(1)));
		add("GatherV2" + width, "2,3,2",
				g -> g.op("GatherV2", g.x(0), index.apply(g, new int[][] { { 2, 0 }, { 2, 2 } }), index.apply(g, -2)));
		add("GatherV2 batched" + width, "2,2,3",
				g -> g.start("GatherV2", g.x(0), index.apply(g, new int[][] { { 2, 0 }, { 1, 1 } }), index.apply(g, 2))
					.attr("batch_dims", 1)
					.first());
		add("MirrorPad" + width, "3",
				g -> g.start("MirrorPad", g.x(0), index.apply(g, new int[][] { { 2, 1 } }))
					.attr("mode", "REFLECT")
					.first());
		add("ReverseSequence" + width, "2,3",
				g -> g.start("ReverseSequence", g.x(0), index.apply(g, new int[] { 2, 3 })).attr("seq_dim", 1).first());
		add("TensorScatterUpdate" + width, "3,2 1,2",
				g -> g.op("TensorScatterUpdate", g.x(0), index.apply(g, new int[][] { { 1 } }), g.x(1)));
		add("GatherNd" + width, "2,3",
				g -> g.op("GatherNd", g.x(0), index.apply(g, new int[][] { { 1, 2 }, { 0, 0 }, { 1, 2 } })));
		add("UnsortedSegmentSum" + width, "4,2",
				g -> g.op("UnsortedSegmentSum", g.x(0), index.apply(g, new int[] { 1, -1, 1, 0 }), index.apply(g, 3)));
		for (String op : "SegmentSum SegmentMean SegmentMax SegmentMin".split(" ")) {
			add(op + width, "4,2", g -> g.op(op, g.x(0), index.apply(g, new int[] { 0, 0, 2, 2 })));
		}
		for (String op : "UnsortedSegmentMax UnsortedSegmentMin".split(" ")) {
			add(op + width, "4,2", g -> g.op(op, g.x(0), index.apply(g, new int[] { 1, -1, 1, 0 }), index.apply(g, 2)));
		}
		for (String op : "SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN".split(" ")) {
			add(op + width, "4,2", g -> g.op(op, g.x(0), index.apply(g, new int[] { 3, 1, 1 }),
					index.apply(g, new int[] { 0, 0, 2 })));
			add(op + " counted" + width, "4,2", g -> g.op(op + "WithNumSegments", g.x(0),
					index.apply(g, new int[] { 3, 1, 1 }), index.apply(g, new int[] { 0, 0, 2 }), index.apply(g, 4)));
		}
		add("Roll" + width, "2,3", g -> g.op("Roll", g.x(0), index.apply(g, 1), index.apply(g, 1)));
		add("Gather rows" + width, "3,2", g -> g.op("AddV2", g.op("Gather", g.x(0), index.apply(g, new int[] { 2, 2 })),
				g.op("GatherV2", g.x(0), index.apply(g, 1), index.apply(g, 0))));
		add("TensorScatterAdd" + width, "3,2 2,2",
				g -> g.op("TensorScatterAdd", g.x(0), index.apply(g, new int[][] { { 1 }, { 1 } }), g.x(1)));
		add("SparseSoftmaxCrossEntropy" + width, "2,3",
				g -> g.op("SparseSoftmaxCrossEntropyWithLogits", g.x(0), index.apply(g, new int[] { 2, 0 })));

	}

	private static void controlFlow() {
		for (boolean taken : List.of(false, true)) {
			add("cond " + taken, "3 3", g -> Control.cond(g.tf(), g.tf().constant(taken),
					t -> t.math.sin(t.math.mul(g.x(0), g.x(1))), t -> t.math.exp(t.math.square(g.x(0)))));
		}
		for (int rounds : List.of(0, 3)) {
			add("while " + rounds, "3 3", g -> repeat(g.tf(), rounds, g.x(0),
					(i, v) -> g.tf().math.tanh(g.tf().math.add(g.tf().math.mul(v, g.x(1)), g.x(0)))));
		}
		add("a value that grows", "2",
				g -> repeat(g.tf(), 3, g.x(0), (i, v) -> g.tf()
					.concat(List.of(g.tf().math.sin(v), g.tf().math.mul(g.x(0), g.tf().sum(v, g.tf().constant(0)))),
							g.tf().constant(0))));
		add("values that swap", "2 2",
				g -> Control
					.whileLoop(g.tf(), List.of(g.x(0), g.x(1), g.tf().constant(1.0)),
							(t, v) -> t.math.less(v.get(2), t.constant(7.0)), (t, v) -> List.of(v.get(1),
									t.math.sin(t.math.mul(v.get(0), v.get(1))), t.math.add(v.get(2), v.get(2))))
					.get(0));
		add("while in cond in while", "2 2",
				g -> repeat(g.tf(), 3, g.x(0),
						(i, v) -> Control.cond(g.tf(), g.tf().math.equal(i, g.tf().constant(1)),
								t -> repeat(t, 2, v, (j, u) -> t.math.sin(t.math.mul(u, g.x(1)))),
								t -> t.math.mul(v, t.math.cos(v)))));
		add("each step's output in a list", "3,2 2", g -> {
			Operand<?> steps = g.op("TensorListFromTensor", g.x(0), g.tf().constant(-1));
			Operand<?> outputs = Control.whileLoop(g.tf(),
					List.of(g.tf().constant(0), g.x(1),
							g.tf().tensorListReserve(g.tf().constant(-1), g.tf().constant(3), TFloat64.class)),
					(t, v) -> t.math.less(v.get(0), t.constant(3)), (t, v) -> {
						Operand<?> state = t.math.tanh(t.math.mul(v.get(1),
								t.tensorListGetItem(steps, v.get(0), t.constant(-1), TFloat64.class)));
						return List.of(t.math.add(v.get(0), t.constant(1)), state,
								t.tensorListSetItem(v.get(2), v.get(0), state));
					})
				.get(2);
			return g.tf().tensorListStack(outputs, g.tf().constant(-1), TFloat64.class);
		});
		add("a stack", "2 2",
				g -> g
					.start("TensorListPopBack",
							g.op("TensorListPushBack",
									g.tf().emptyTensorList(g.tf().constant(-1), g.tf().constant(-1), TFloat64.class),
									g.op("Mul", g.x(0), g.x(1))),
							g.tf().constant(-1))
					.attr("element_dtype", DataType.DT_DOUBLE)
					.build()
					.output(1));
		add("while in while", "2 2", g -> repeat(g.tf(), 2, g.x(0), (i, v) -> repeat(g.tf(), 2, v,
				(j, u) -> g.tf().math.sin(g.tf().math.add(g.tf().math.mul(u, g.x(1)), v)))));
	}

	static Operand<TFloat64> repeat(Ops tf, int rounds, Operand<TFloat64> start,
			BiFunction<Operand<TInt32>, Operand<TFloat64>, Operand<TFloat64>> step) {
		return Control
			.whileLoop(tf, List.of(tf.constant(0), start), (t, v) -> t.math.less(v.get(0), t.constant(rounds)),
					(t, v) -> List.of(t.math.add(v.get(0), t.constant(1)), step.apply(v.get(0), v.get(1))))
			.get(1);
	}

	private static void add(String name, String shapes, Function<Inputs, Operand<?>> code) {
		Random random = new Random(name.hashCode());
		CASES.add(new Case(name, Arrays.stream(shapes.split(" ", -1)).map(text -> {
			Tensor zeros = Tensor.zeros(DType.FLOAT64,
					Arrays.stream(text.split(",")).filter(dim -> !dim.isEmpty()).mapToLong(Long::parseLong).toArray());
			return Tensor
				.of(random.doubles(zeros.size(), 0.1, 1).map(value -> random.nextBoolean() ? value : -value).toArray())
				.reshape(zeros.shape().asArray());
		}).toList(), code));
	}

	static List<Case> cases() {
		return CASES;
	}

	@ParameterizedTest
	@MethodSource("cases")
	void matchesFiniteDifferences(Case test) {
		Tensor[] point = test.point().toArray(Tensor[]::new);
		for (int order = 1; order <= 2; order++) {
			int depth = order;
			BiFunction<Ops, List<Operand<?>>, Object> body = (tf, xs) -> {
				Operand<?> y = weigh(tf, List.of(test.code().apply(new Inputs(tf, xs))));
				y = (depth == 1) ? y : weigh(tf, Autodiff.gradients(tf, y, xs).toList());
				return Stream.concat(Stream.of(y), Autodiff.gradients(tf, y, xs).toList().stream()).toList();
			};
			// The first order is traced with open dimensions, the second with exact ones.
			FunctionBuilder builder = this.context.define("order" + order);
			IntStream.range(0, point.length)
				.forEach(i -> builder.input("x" + i, DType.FLOAT64,
						Arrays.stream(point[i].shape().asArray()).map(dim -> (depth == 1) ? -1 : dim).toArray()));
			TracedFunction function = builder.body((tf, in) -> body.apply(tf, in.toList()));
			function.graph().operations().forEach(node -> SEEN.add(node.type()));
			Tensors traced = function.call(point);
			Tensors eager = this.context.eager(tf -> body.apply(tf,
					Arrays.stream(point).<Operand<?>>map(value -> TfOperands.constant(tf, value)).toList()));
			for (int i = 0; i < point.length; i++) {
				double[] expected = differences(function, "output_0", point, i, STEP);
				assertThat(traced.get(i + 1).shape()).isEqualTo(point[i].shape());
				assertThat(traced.get(i + 1).toDoubleArray()).as("traced, order %s, input %s", order, i)
					.containsExactly(expected,
							within(1e-5 * (1 + Arrays.stream(expected).map(Math::abs).max().orElse(0))));
				assertThat(eager.get(i + 1).toDoubleArray()).as("eager, order %s, input %s", order, i)
					.containsExactly(traced.get(i + 1).toDoubleArray(), within(1e-7));
			}
		}
	}

	/**
	 * Variables' ops are in AutodiffTests, and so is batch normalisation, which has no
	 * float64 kernel.
	 */
	@AfterAll
	static void theTableCoversEveryRule() {
		assertThat(GradientTableTests.opsWithARule()).filteredOn(type -> !SEEN.contains(type))
			.containsExactlyInAnyOrder("ReadVariableOp", "ResourceGather", "FusedBatchNorm", "FusedBatchNormV2",
					"FusedBatchNormV3");
	}

	/** Makes a scalar that depends on each element differently, and not linearly. */
	private static Operand<?> weigh(Ops tf, List<Operand<?>> values) {
		return tf.math.addN(values.stream().<Operand<TFloat64>>map(value -> {
			Operand<TFloat64> flat = tf.reshape(value.asOutput().expect(TFloat64.class), tf.array(-1));
			Operand<TFloat64> phases = tf.dtypes.cast(tf.range(tf.constant(0), tf.size(flat), tf.constant(1)),
					TFloat64.class);
			return tf.sum(tf.math.sin(tf.math.add(flat, phases)), tf.constant(0));
		}).toList());
	}

	static double[] differences(GraphFunction function, String output, Tensor[] point, int input, double size) {
		return IntStream.range(0, point[input].size()).mapToDouble(element -> DoubleStream.of(size, -size).map(step -> {
			double[] values = point[input].toDoubleArray();
			values[element] += step;
			Tensor[] moved = point.clone();
			moved[input] = Tensor.of(values).reshape(point[input].shape().asArray()).cast(point[input].type());
			return function.call(moved).get(output).toDouble() / (2 * step);
		}).sum()).toArray();
	}

	record Case(String name, List<Tensor> point, Function<Inputs, Operand<?>> code) {

		@Override
		public String toString() {
			return this.name;
		}
	}

	record Inputs(Ops tf, List<Operand<?>> values) {

		Operand<TFloat64> x(int index) {
			return this.values.get(index).asOutput().expect(TFloat64.class);
		}

		Operand<TFloat64> sized(int index, long... dims) {
			return this.tf.ensureShape(x(index), Shape.of(dims));
		}

		OpRequest start(String type, Operand<?>... inputs) {
			return OpRequest.of(this.tf, type, inputs);
		}

		Operand<?> op(String type, Operand<?>... inputs) {
			return start(type, inputs).first();
		}
	}

}
