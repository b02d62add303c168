package io.tensorflux.internal.capi;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.GraphEditor;
import io.tensorflux.internal.graph.GraphKind;
import io.tensorflux.internal.graph.OpCatalog;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.spi.CallControl;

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
final class ConvolutionFaults {

	private static final String ADDED = "_tensorflux_added";

	private static final String RENAMED = "/unchecked";

	private static final DataType INT64 = DataType.DT_INT64;

	/** The choice of kernels holds for the whole process. */
	private static volatile @Nullable Boolean kernelIsFaulty;

	private final NodeDef convolution;

	private final boolean inFunction;

	private final GraphEditor editor;

	/** The first op that was added, which every added constant waits for. */
	private String first = "";

	private ConvolutionFaults(GraphEditor editor, NodeDef convolution, boolean inFunction) {
		this.editor = editor;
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
		return map(graph, ConvolutionFaults::restore, ConvolutionFaults::restore);
	}

	private static List<NodeDef> restore(List<NodeDef> nodes) {
		GraphEditor editor = new GraphEditor(nodes);
		nodes.stream().filter(node -> node.containsAttr(ADDED) && OpTrait.CONVOLUTION.matches(node)).forEach(node -> {
			String name = node.getName().substring(0, node.getName().lastIndexOf(RENAMED));
			editor.put(node.toBuilder().setName(name).removeAttr(ADDED).build());
		});
		return editor.nodes().values().stream().filter(node -> !node.containsAttr(ADDED)).toList();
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
		List<NodeDef> convolutions = nodes.stream().filter(OpTrait.CONVOLUTION::matches).toList();
		if (convolutions.isEmpty()) {
			return nodes;
		}
		GraphEditor editor = new GraphEditor(nodes);
		Set<String> scaledTwice = scaledTwice(editor.nodes());
		for (NodeDef node : convolutions) {
			boolean mayBeEmpty = !node.containsAttr(GraphBody.GUARDED) && !Attrs.text(node, "padding").equals("SAME");
			boolean cuts = mayBeEmpty && kernelIsFaulty(runtime);
			boolean hides = scaledTwice.contains(node.getName());
			if (cuts || hides) {
				new ConvolutionFaults(editor, node, inFunction).addOps(cuts, hides);
			}
		}
		return editor.body().nodes();
	}

	/** Returns the names of the ops whose result is scaled, and then scaled again. */
	private static Set<String> scaledTwice(Map<String, NodeDef> nodes) {
		Function<NodeDef, Stream<NodeDef>> factors = node -> OpTrait.SCALES.matches(node)
				? node.getInputList().stream().flatMap(input -> source(nodes, input).stream()) : Stream.empty();
		return nodes.values()
			.stream()
			.flatMap(factors)
			.flatMap(factors)
			.map(NodeDef::getName)
			.collect(Collectors.toSet());
	}

	/** Finds the op behind an input, past the identities that TensorFlow would remove. */
	private static Optional<NodeDef> source(Map<String, NodeDef> nodes, String input) {
		NodeDef node = nodes.get(input.replaceFirst(":.*", ""));
		for (int steps = 0; node != null && OpTrait.IDENTITY.matches(node) && node.getInputCount() > 0
				&& steps < nodes.size(); steps++) {
			node = nodes.get(node.getInput(0).replaceFirst(":.*", ""));
		}
		return Optional.ofNullable(node);
	}

	/** Tries it, since TensorFlow does not tell which kernels it uses. */
	private static boolean kernelIsFaulty(NativeRuntime runtime) {
		Boolean known = kernelIsFaulty;
		if (known == null) {
			Map<String, AttrValue> attributes = Attrs.map("T", DataType.DT_FLOAT, "padding", "VALID", "strides",
					List.of(1, 1, 1, 1));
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
	private void addOps(boolean cutsResult, boolean hidesScales) {
		String name = this.convolution.getName();
		AttrValue type = Attrs.get(this.convolution, "T");
		String result = put(this.convolution.toBuilder().setName(this.editor.freeName(name + RENAMED)));
		if (cutsResult) {
			Map<String, AttrValue> reshape = Attrs.map("T", type, "Tshape", INT64);
			String shape = rightShape();
			String all = add("Reshape", reshape, result, constant(-1));
			String wanted = add("Slice", Attrs.map("T", type, "Index", INT64), all, constant(0), product(shape));
			result = hidesScales ? add("Reshape", reshape, wanted, shape)
					: put(GraphBody.node(name, "Reshape", reshape, List.of(wanted, shape)).toBuilder());
		}
		if (hidesScales) {
			Shape open = Shape
				.of(LongStream.generate(() -> -1).limit(this.convolution.getOp().equals("Conv3D") ? 5 : 4).toArray());
			put(GraphBody.node(name, "EnsureShape", Attrs.map("T", type, "shape", open), List.of(result)).toBuilder());
		}
	}

	/**
	 * Each axis has {@code (length + padding - (filter - 1) * dilation - 1) / stride + 1}
	 * values. For the batch and the channels, the filter's length counts as one.
	 */
	private String rightShape() {
		List<Long> strides = Attrs.integers(this.convolution, "strides");
		List<Long> dilations = Attrs.integers(this.convolution, "dilations");
		List<Long> paddings = Attrs.integers(this.convolution, "explicit_paddings");
		int rank = strides.size();
		boolean channelsFirst = Attrs.text(this.convolution, "data_format").startsWith("NC");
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
		String both = add("ConcatV2", Attrs.map("T", INT64, "Tidx", INT64, "N", 2), lengths, channels,
				constant(Tensor.scalar(0L)));
		return gather(both, LongStream.range(0, rank).map(axis -> (axis == channelAxis) ? rank : axis).toArray());
	}

	private String shapeOf(int input) {
		return add("Shape", Attrs.map("T", Attrs.get(this.convolution, "T"), "out_type", INT64),
				this.convolution.getInput(input));
	}

	private String gather(String vector, long... indices) {
		return add("GatherV2", Attrs.map("Tparams", INT64, "Tindices", INT64, "Taxis", INT64), vector,
				constant(indices), constant(Tensor.scalar(0L)));
	}

	/** Returns a vector of one value. */
	private String product(String vector) {
		return add("Prod", Attrs.map("T", INT64, "Tidx", INT64, "keep_dims", true), vector, constant(0));
	}

	private String integers(String op, String left, String right) {
		return add(op, Attrs.map("T", INT64), left, right);
	}

	private String constant(long... values) {
		return constant(Tensor.of(values));
	}

	/** A constant waits for another op, to be inside any loop of TensorFlow 1 with it. */
	private String constant(Tensor value) {
		return add("Const", Attrs.constant(value), "^" + this.first);
	}

	private String add(String op, Map<String, AttrValue> attributes, String... inputs) {
		String name = this.editor.freeName(this.convolution.getName() + "/shape_of");
		this.first = this.first.isEmpty() ? name : this.first;
		return put(GraphBody.node(name, op, attributes, List.of(inputs)).toBuilder());
	}

	/** Returns the op's result. In a function, that name includes the output's own. */
	private String put(NodeDef.Builder node) {
		this.editor.put(node.putAttr(ADDED, Attrs.of(true)).build());
		return node.getName()
				+ (this.inFunction ? ":" + OpCatalog.definition(node.getOp()).getOutputArg(0).getName() + ":0" : "");
	}

}
