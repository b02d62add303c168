package io.tensorflux.internal.capi;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import com.google.protobuf.ByteString;
import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.GraphKind;
import io.tensorflux.internal.graph.OpCatalog;
import io.tensorflux.spi.CallControl;
import io.tensorflux.support.Shapes;
import io.tensorflux.support.TensorProtos;

/**
 * Works around two faults of TensorFlow in every graph that is handed to it, by adding
 * ops after a convolution. They copy nothing, and are removed from a graph that is read
 * back.
 * <ul>
 * <li>Where oneDNN is on, as it is for bfloat16, a convolution whose result should be
 * empty returns uninitialised memory in the shape of its input. That memory may hold
 * another caller's data. The added ops cut the result to its right shape.
 * <li>TensorFlow's constant folding aborts the process when it moves two successive
 * scales into a constant filter. An added op keeps it from seeing them.
 * </ul>
 */
public final class ConvolutionFaults {

	private static final String ADDED = "_tensorflux_added";

	private static final String RENAMED = "/unchecked";

	private static final Set<String> CONVOLUTIONS = Set.of("Conv2D", "Conv3D", "DepthwiseConv2dNative");

	private static final Set<String> SCALES = Set.of("Mul", "Div", "RealDiv");

	private static final AttrValue INT64 = type(DataType.DT_INT64);

	/** The choice of kernels holds for the whole process. */
	private static volatile @Nullable Boolean kernelIsFaulty;

	private final NodeDef convolution;

	private final boolean inFunction;

	private final List<NodeDef> nodes = new ArrayList<>();

	private ConvolutionFaults(NodeDef convolution, boolean inFunction) {
		this.convolution = convolution;
		this.inFunction = inFunction;
	}

	static GraphDef mend(NativeRuntime runtime, GraphDef graph) {
		return map(graph, nodes -> mend(runtime, nodes, false), nodes -> mend(runtime, nodes, true));
	}

	static FunctionDef mend(NativeRuntime runtime, FunctionDef function) {
		return map(function, nodes -> mend(runtime, nodes, true));
	}

	/** Returns a graph as it was before it was mended. */
	static GraphDef restore(GraphDef graph) {
		UnaryOperator<List<NodeDef>> restore = nodes -> nodes.stream()
			.filter(node -> !node.containsAttr(ADDED) || CONVOLUTIONS.contains(node.getOp()))
			.map(node -> node.containsAttr(ADDED) ? node.toBuilder()
				.setName(node.getName().substring(0, node.getName().length() - RENAMED.length()))
				.removeAttr(ADDED)
				.build() : node)
			.toList();
		return map(graph, restore, restore);
	}

	private static GraphDef map(GraphDef graph, UnaryOperator<List<NodeDef>> main,
			UnaryOperator<List<NodeDef>> functions) {
		GraphDef.Builder changed = graph.toBuilder().clearNode().addAllNode(main.apply(graph.getNodeList()));
		for (int i = 0; i < graph.getLibrary().getFunctionCount(); i++) {
			changed.getLibraryBuilder().setFunction(i, map(graph.getLibrary().getFunction(i), functions));
		}
		return changed.build();
	}

	private static FunctionDef map(FunctionDef function, UnaryOperator<List<NodeDef>> change) {
		return function.toBuilder().clearNodeDef().addAllNodeDef(change.apply(function.getNodeDefList())).build();
	}

	private static List<NodeDef> mend(NativeRuntime runtime, List<NodeDef> nodes, boolean inFunction) {
		if (nodes.stream().noneMatch(node -> CONVOLUTIONS.contains(node.getOp()))) {
			return nodes;
		}
		Set<String> scaledTwice = scaledTwice(nodes);
		return nodes.stream().flatMap(node -> {
			boolean cuts = mayShrinkToNothing(node) && kernelIsFaulty(runtime);
			boolean hides = CONVOLUTIONS.contains(node.getOp()) && scaledTwice.contains(node.getName());
			return (cuts || hides) ? new ConvolutionFaults(node, inFunction).mended(cuts, hides).stream()
					: Stream.of(node);
		}).toList();
	}

	/** Returns the names of the ops whose result is scaled, and then scaled again. */
	private static Set<String> scaledTwice(List<NodeDef> nodes) {
		Map<String, NodeDef> byName = new HashMap<>();
		nodes.forEach(node -> byName.put(node.getName(), node));
		Function<NodeDef, Stream<NodeDef>> factors = node -> SCALES.contains(node.getOp())
				? node.getInputList().stream().flatMap(input -> source(byName, input).stream()) : Stream.empty();
		return nodes.stream().flatMap(factors).flatMap(factors).map(NodeDef::getName).collect(Collectors.toSet());
	}

	/** Finds the op behind an input, past the identities that TensorFlow would remove. */
	private static Optional<NodeDef> source(Map<String, NodeDef> nodes, String input) {
		NodeDef node = nodes.get(input.replaceFirst(":.*", ""));
		for (int steps = 0; node != null && node.getOp().equals("Identity") && node.getInputCount() > 0
				&& steps < nodes.size(); steps++) {
			node = nodes.get(node.getInput(0).replaceFirst(":.*", ""));
		}
		return Optional.ofNullable(node);
	}

	private static boolean mayShrinkToNothing(NodeDef node) {
		return CONVOLUTIONS.contains(node.getOp()) && !node.containsAttr(GraphBody.GUARDED)
				&& !attribute(node, "padding").getS().toStringUtf8().equals("SAME");
	}

	/** Tries it, since TensorFlow does not tell which kernels it uses. */
	private static boolean kernelIsFaulty(NativeRuntime runtime) {
		Boolean known = kernelIsFaulty;
		if (known == null) {
			Map<String, AttrValue> attributes = Map.of("T", type(DataType.DT_FLOAT), "padding",
					AttrValue.newBuilder().setS(ByteString.copyFromUtf8("VALID")).build(), "strides",
					AttrValue.newBuilder()
						.setList(AttrValue.ListValue.newBuilder().addAllI(List.of(1L, 1L, 1L, 1L)))
						.build());
			List<Tensor> tooShort = List.of(Tensor.zeros(DType.FLOAT32, 1, 2, 4, 2),
					Tensor.zeros(DType.FLOAT32, 3, 3, 2, 2));
			known = runtime
				.use(() -> new EagerCall(runtime, "Conv2D", "/device:CPU:0", attributes, 1, GraphKind.STRAIGHT)
					.call(tooShort, List.of(), runtime.deadline(CallControl.within(Duration.ofMinutes(1)))))
				.get(0)
				.size() > 0;
			kernelIsFaulty = known;
		}
		return known;
	}

	/** The last op takes over the convolution's name, so its readers need no change. */
	private List<NodeDef> mended(boolean cutsResult, boolean hidesScales) {
		NodeDef renamed = this.convolution.toBuilder()
			.setName(this.convolution.getName() + RENAMED)
			.putAttr(ADDED, AttrValue.newBuilder().setB(true).build())
			.build();
		AttrValue type = attribute(renamed, "T");
		String result = output(renamed);
		if (cutsResult) {
			Map<String, AttrValue> reshape = Map.of("T", type, "Tshape", INT64);
			String shape = rightShape();
			String all = add("Reshape", reshape, result, constant(-1));
			String wanted = add("Slice", Map.of("T", type, "Index", INT64), all, constant(0), product(shape));
			result = add("Reshape", reshape, wanted, shape);
		}
		if (hidesScales) {
			long[] open = LongStream.generate(() -> -1).limit(renamed.getOp().equals("Conv3D") ? 5 : 4).toArray();
			add("EnsureShape",
					Map.of("T", type, "shape", AttrValue.newBuilder().setShape(Shapes.toProto(Shape.of(open))).build()),
					result);
		}
		NodeDef last = this.nodes.remove(this.nodes.size() - 1);
		this.nodes.add(renamed);
		this.nodes.add(last.toBuilder().setName(this.convolution.getName()).build());
		return this.nodes;
	}

	/**
	 * Each axis has {@code (length + padding - (filter - 1) * dilation - 1) / stride + 1}
	 * values. For the batch and the channels, the filter's length counts as one.
	 */
	private String rightShape() {
		List<Long> strides = attribute(this.convolution, "strides").getList().getIList();
		List<Long> dilations = attribute(this.convolution, "dilations").getList().getIList();
		List<Long> paddings = attribute(this.convolution, "explicit_paddings").getList().getIList();
		int rank = strides.size();
		boolean channelsFirst = attribute(this.convolution, "data_format").getS().toStringUtf8().startsWith("NC");
		int channelAxis = channelsFirst ? 1 : rank - 1;
		long[] filterAxes = new long[rank];
		long[] isSpatial = new long[rank];
		long[] steps = new long[rank];
		long[] room = new long[rank];
		for (int axis = 0; axis < rank; axis++) {
			isSpatial[axis] = (axis == 0 || axis == channelAxis) ? 0 : 1;
			filterAxes[axis] = isSpatial[axis] * (axis - (channelsFirst ? 2 : 1));
			steps[axis] = isSpatial[axis] * ((axis < dilations.size()) ? dilations.get(axis) : 1);
			long padding = (2 * axis + 1 < paddings.size()) ? paddings.get(2 * axis) + paddings.get(2 * axis + 1) : 0;
			room[axis] = padding + steps[axis] - 1 + strides.get(axis);
		}
		String input = shapeOf(0);
		String filter = shapeOf(1);
		String lengths = integers("Div",
				integers("Sub", integers("AddV2", input, constant(room)),
						integers("Mul", gather(filter, filterAxes), constant(steps))),
				constant(strides.stream().mapToLong(stride -> Math.max(1, stride)).toArray()));
		String channels = product(
				this.convolution.getOp().startsWith("Depthwise") ? gather(filter, 2, 3) : gather(filter, rank - 1));
		String both = add("ConcatV2", Map.of("T", INT64, "Tidx", INT64, "N", AttrValue.newBuilder().setI(2).build()),
				lengths, channels, constant(Tensor.scalar(0L)));
		return gather(both, LongStream.range(0, rank).map(axis -> (axis == channelAxis) ? rank : axis).toArray());
	}

	private String shapeOf(int input) {
		return add("Shape", Map.of("T", attribute(this.convolution, "T"), "out_type", INT64),
				this.convolution.getInput(input));
	}

	private String gather(String vector, long... indices) {
		return add("GatherV2", Map.of("Tparams", INT64, "Tindices", INT64, "Taxis", INT64), vector, constant(indices),
				constant(Tensor.scalar(0L)));
	}

	/** Returns a vector of one value. */
	private String product(String vector) {
		return add("Prod", Map.of("T", INT64, "Tidx", INT64, "keep_dims", AttrValue.newBuilder().setB(true).build()),
				vector, constant(0));
	}

	private String integers(String op, String left, String right) {
		return add(op, Map.of("T", INT64), left, right);
	}

	private String constant(long... values) {
		return constant(Tensor.of(values));
	}

	/**
	 * It waits for the first op, since in a loop of TensorFlow 1 it must be inside too.
	 */
	private String constant(Tensor value) {
		return add("Const",
				Map.of("dtype", INT64, "value", AttrValue.newBuilder().setTensor(TensorProtos.toProto(value)).build()),
				"^" + this.nodes.get(0).getName());
	}

	private String add(String op, Map<String, AttrValue> attributes, String... inputs) {
		this.nodes.add(NodeDef.newBuilder()
			.setName(this.convolution.getName() + "/shape_" + this.nodes.size())
			.setOp(op)
			.putAllAttr(attributes)
			.putAttr(ADDED, AttrValue.newBuilder().setB(true).build())
			.addAllInput(List.of(inputs))
			.build());
		return output(this.nodes.get(this.nodes.size() - 1));
	}

	/** Inside a function, a tensor's name includes that of its op's output. */
	private String output(NodeDef node) {
		return !this.inFunction ? node.getName() : node.getName() + ":"
				+ Objects.requireNonNull(OpCatalog.find(node.getOp())).getOutputArg(0).getName() + ":0";
	}

	private static AttrValue attribute(NodeDef node, String name) {
		return node.getAttrOrDefault(name, AttrValue.getDefaultInstance());
	}

	private static AttrValue type(DataType type) {
		return AttrValue.newBuilder().setType(type).build();
	}

}
