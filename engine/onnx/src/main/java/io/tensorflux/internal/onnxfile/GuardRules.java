package io.tensorflux.internal.onnxfile;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.DType;
import io.tensorflux.internal.bounds.BoundedOp;
import io.tensorflux.internal.bounds.SizeLimit;
import io.tensorflux.internal.onnx.proto.OnnxAttribute;

/**
 * The inputs on which ONNX Runtime's kernels divide by zero, reach outside their memory,
 * or take all of it. A check is left out where no call could fail it, because it may keep
 * ONNX Runtime from fusing the op with its neighbours.
 */
final class GuardRules {

	private static final String TOO_LARGE = "was asked for a tensor of more than the limit of ";

	private static final Map<String, List<Consumer<GuardedOp>>> RULES = new HashMap<>();

	static {
		ranks();
		emptyTensors();
		values();
		sizes();
	}

	private GuardRules() {
	}

	static void apply(GuardedOp op) {
		if (op.has(0)) {
			RULES.getOrDefault(op.node.getOpType(), List.of()).forEach(rule -> rule.accept(op));
		}
	}

	/**
	 * Tells whether a check's message is about a size, on which the time of a call
	 * depends.
	 */
	static boolean limitsSize(String message) {
		return message.contains(TOO_LARGE);
	}

	private static void add(String types, Consumer<GuardedOp> rule) {
		OnnxMessages.ops(types).forEach(type -> RULES.computeIfAbsent(type, key -> new ArrayList<>()).add(rule));
	}

	/**
	 * ONNX Runtime checks these when it loads a model, but only if it knows them by then.
	 */
	private static void ranks() {
		add("AveragePool MaxPool LpPool", op -> rank(op, 0, OnnxMessages.integers(op.node, "kernel_shape").size() + 2));
		add("Conv ConvInteger ConvTranspose QLinearConv",
				op -> IntStream.of(0, op.node.getOpType().equals("QLinearConv") ? 3 : 1)
					.forEach(input -> rank(op, input, 3, Integer.MAX_VALUE)));
		add("LSTM GRU RNN", op -> IntStream.range(0, 3).forEach(input -> rank(op, input, 3)));
		add("RoiAlign", op -> IntStream.range(0, 3).forEach(input -> rank(op, input, 4 >> input)));
		add("Col2Im", op -> rank(op, 0, 3));
		add("DFT STFT ReverseSequence", op -> rank(op, 0, 2, Integer.MAX_VALUE));
		add("RotaryEmbedding", op -> {
			if (OnnxMessages.isStandard(op.node.getDomain()) && OnnxMessages.integer(op.node, "num_heads", 0) < 1) {
				op.refuse(0, op.differs(op.rank(0), op.number(4)),
						"needs a tensor with 4 axes, or the number of heads");
			}
			rank(op, 0, 3, 4);
		});
		add("STFT", op -> rank(op, 2, 1));
		add("GatherND", op -> rank(op, 1, 1 + (int) OnnxMessages.integer(op.node, "batch_dims", 0), Integer.MAX_VALUE));
		add("""
				AffineGrid Resize ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd
				ReduceSum ReduceSumSquare""",
				op -> rank(op, 1, 1));
		add("Einsum", op -> {
			String[] terms = OnnxMessages.text(op.node, "equation", "").replace(" ", "").split("->", -1)[0].split(",",
					-1);
			for (int i = 0; i < terms.length; i++) {
				int letters = terms[i].replace(".", "").length();
				rank(op, i, letters, terms[i].contains(".") ? Integer.MAX_VALUE : letters);
			}
		});
	}

	private static void emptyTensors() {
		add("""
				LSTM GRU RNN LRN LpNormalization OneHot DFT STFT Attention MultiHeadAttention GroupQueryAttention QAttention
				DynamicQuantizeLSTM EmbedLayerNormalization""",
				op -> notEmpty(op, 0));
		add("Einsum", op -> IntStream.range(0, op.node.getInputCount()).forEach(input -> notEmpty(op, input)));
		add("STFT", op -> notEmpty(op, 2));
		add("Conv ConvInteger ConvTranspose", when(op -> op.origin(1).isChosen(), op -> notEmpty(op, 1)));
		add("Unique", when(op -> OnnxMessages.attribute(op.node, "axis").isPresent(), op -> notEmpty(op, 0)));
		add("QuantizeLinear", when(op -> OnnxMessages.integer(op.node, "block_size", 0) > 0, op -> notEmpty(op, 0)));
		// Detectors rightly ask for the top none of no boxes.
		add("TopK",
				op -> op.refuse(0,
						op.has(1) ? op.op("And", op.below(op.size(0), 1), op.notBelow(op.values(1), op.number(1)))
								: op.below(op.size(0), 1),
						"cannot take an empty tensor"));
	}

	private static void values() {
		add("Div Mod", GuardRules::division);
		add("RoiAlign", op -> indices(op, 2, () -> op.dim(0, 0)));
		add("RotaryEmbedding",
				when(op -> OnnxMessages.isStandard(op.node.getDomain()), op -> indices(op, 3, () -> op.dim(1, 0))));
		add("MaxUnpool", GuardRules::unpooling);
		add("Col2Im", GuardRules::folding);
		add("Trilu", when(op -> op.origin(1).isChosen(),
				op -> op.refuse(1, op.below(op.values(1), -0x1p62), "got a diagonal that is out of range")));
		add("STFT", op -> IntStream.of(1, 3)
			.filter(op::has)
			.forEach(
					input -> op.refuse(0, op.below(op.values(input), 1), "needs a step and a length of at least one")));
		add("SplitToSequence", when(op -> op.origin(1).isChosen(), op -> op.refuse(1,
				op.op("And", op.below(op.rank(1), 1), op.below(op.values(1), 1)), "needs a length of at least one")));
		add("GatherND",
				op -> LongStream
					.range(0, Math.min(OnnxMessages.integer(op.node, "batch_dims", 0), OnnxMessages.MAX_SMALL_SIZE))
					.forEach(axis -> op.refuse(0,
							op.op("Or", op.differs(op.dim(0, axis), op.dim(1, axis)), op.below(op.dim(0, axis), 1)),
							"needs data and indices with the same rows, and at least one")));
		add("Resize Upsample", op -> {
			int scales = (op.node.getInputCount() > 2) ? 2 : 1;
			if (op.has(scales) && (op.origin(scales).isChosen() || op.origin(0).hasOpenRank())) {
				int axes = OnnxMessages.integers(op.node, "axes").size();
				op.refuse(0, op.op("And", op.differs(op.size(scales), (axes > 0) ? op.number(axes) : op.rank(0)),
						op.notBelow(op.size(scales), op.number(1))), "needs one scale for each axis");
			}
		});
	}

	/**
	 * Linux grants almost any amount of memory, and ends the process that then uses it.
	 */
	private static void sizes() {
		add("ConstantOfShape HannWindow HammingWindow BlackmanWindow", limit(0, op -> op.product(op.values(0))));
		add("AffineGrid", limit(1, op -> op.product(op.values(1))));
		add("Tile", limit(1, op -> op.op("Mul", op.size(0), op.product(op.values(1)))));
		add("OneHot", limit(1, op -> op.op("Mul", op.size(0), op.values(1))));
		add("DFT", limit(1, op -> op.op("Mul", op.dim(0, 0), op.values(1))));
		add("MaxUnpool", limit(2, op -> op.product(op.values(2))));
		add("CenterCropPad Col2Im", limit(1, op -> op.product(op.values(1))));
		add("Expand", limit(1, op -> op.product(op.broadcastShape(0, 1))));
		add("Pad", limit(1, GuardRules::paddedSize));
		add("RoiAlign", limit(1, op -> {
			double scale = OnnxMessages.attribute(op.node, "spatial_scale").map(OnnxAttribute::getF).orElse(1f);
			String side = op.op("Mul", op.values(1), op.number(4 * scale));
			return op.op("Mul", side, side);
		}));
		add("Resize Upsample", op -> {
			int scales = (op.node.getInputCount() > 2) ? 2 : 1;
			limit(scales, same -> op.op("Mul", op.size(0), op.product(op.values(scales)))).accept(op);
			limit(3, same -> op.product(op.values(3))).accept(op);
		});
		add("Range", when(op -> op.has(2) && IntStream.range(0, 3).anyMatch(input -> op.origin(input).isChosen()),
				op -> atMost(op, op.op("Div", op.op("Sub", op.values(1), op.values(0)), op.values(2)))));
	}

	/** A division of unknown type is taken for one of integers. */
	private static void division(GuardedOp op) {
		DType type = (op.origin(1).type() != null) ? op.origin(1).type() : op.origin(0).type();
		List<Long> divisors = op.origin(1).constant();
		if (!op.has(1) || (type != null && type.isFloating())) {
			return;
		}
		if (divisors == null || divisors.contains(0L)) {
			op.refuse(1, op.op("Not", op.differs(op.values(1), op.number(0))), "divides an integer by zero");
		}
		if ((divisors == null || divisors.contains(-1L))
				&& (type == null || type == DType.INT32 || type == DType.INT64)) {
			for (long least : (type == null) ? List.of((long) Integer.MIN_VALUE, Long.MIN_VALUE)
					: List.of((type == DType.INT32) ? Integer.MIN_VALUE : Long.MIN_VALUE)) {
				op.refuse(0, op.op("And", op.isExactly(0, least), op.isExactly(1, -1)),
						"divides the smallest integer by -1, which overflows");
			}
		}
	}

	private static void unpooling(GuardedOp op) {
		op.refuse(1, op.differs(op.size(0), op.size(1)), "needs one index for each value");
		indices(op, 1, () -> {
			int axes = OnnxMessages.integers(op.node, "kernel_shape").size();
			String size = op.op("Mul", op.dim(0, 0), op.dim(0, 1));
			for (int axis = 0; axis < axes; axis++) {
				long stride = OnnxMessages.entry(op.node, "strides", axis, 1);
				long rest = OnnxMessages.entry(op.node, "kernel_shape", axis, 1) - stride - padding(op, axis, axes);
				size = op.op("Mul", size, op.has(2) ? op.element(op.values(2), axis + 2) : op.op("Add",
						op.op("Mul", op.dim(0, axis + 2), op.number((double) stride)), op.number((double) rest)));
			}
			return size;
		});
	}

	/**
	 * Col2Im reads as many blocks as the picture has room for, however many it was given.
	 */
	private static void folding(GuardedOp op) {
		List<Long> picture = op.origin(1).constant();
		int axes = Stream
			.of(OnnxMessages.integers(op.node, "strides").size(), OnnxMessages.integers(op.node, "dilations").size(),
					OnnxMessages.integers(op.node, "pads").size() / 2, (picture != null) ? picture.size() : 0)
			.filter(count -> count > 0)
			.findFirst()
			.orElse(0);
		// Where nothing tells the number of axes, all steps are one and nothing is
		// padded.
		String blocks = (axes > 0) ? op.number(1)
				: op.product(op.op("Add", op.op("Sub", op.values(1), op.values(2)), op.number(1)));
		for (int axis = 0; axis < axes; axis++) {
			String span = op.op("Mul", op.op("Sub", op.element(op.values(2), axis), op.number(1)),
					op.number((double) OnnxMessages.entry(op.node, "dilations", axis, 1)));
			long stride = OnnxMessages.entry(op.node, "strides", axis, 1);
			String room = op.op("Sub",
					op.op("Add", op.element(op.values(1), axis), op.number(padding(op, axis, axes) - 1.0 + stride)),
					span);
			blocks = op.op("Mul", blocks, op.truncated(op.op("Div", room, op.number((double) stride))));
		}
		String misfit = op.op("Or", op.differs(blocks, op.dim(0, 2)), op.differs(op.size(1), op.size(2)));
		op.refuse(0, op.op("Or", misfit, op.op("Or", op.below(op.values(2), 1), op.below(blocks, 1))),
				"got blocks that do not fit its picture");
	}

	/**
	 * The pads come as all beginnings and then all ends, and may be for only some axes.
	 */
	private static String paddedSize(GuardedOp op) {
		String added = op.sumOfHalves(op.op("Abs", op.values(1)));
		if (!op.has(3)) {
			return op.product(op.op("Add", op.shape(0), added));
		}
		String lengths = op.elements(op.shape(0), 3);
		return op.op("Mul", op.size(0), op.product(op.op("Div", op.op("Add", lengths, added), lengths)));
	}

	private static long padding(GuardedOp op, int axis, int axes) {
		return OnnxMessages.entry(op.node, "pads", axis, 0) + OnnxMessages.entry(op.node, "pads", axis + axes, 0);
	}

	private static void rank(GuardedOp op, int input, int rank) {
		rank(op, input, rank, rank);
	}

	private static void rank(GuardedOp op, int input, int least, int most) {
		if (op.origin(input).hasOpenRank()) {
			op.refuse(input,
					op.op("Or", op.below(op.rank(input), least), op.notBelow(op.rank(input), op.number(most + 1.0))),
					"needs a tensor with " + ((least == most) ? "" : "at least ") + least + " axes");
		}
	}

	private static void notEmpty(GuardedOp op, int input) {
		if (op.has(input) && (input == 0 || op.origin(input).isChosen())) {
			op.refuse(input, op.below(op.size(input), 1), "cannot take an empty tensor");
		}
	}

	private static void indices(GuardedOp op, int input, Supplier<String> count) {
		if (op.has(input)) {
			op.refuse(input, op.op("Or", op.below(op.values(input), 0), op.notBelow(op.values(input), count.get())),
					"got an index that is out of range");
		}
	}

	private static Consumer<GuardedOp> limit(int input, Function<GuardedOp, String> elements) {
		return when(op -> op.origin(input).isChosen() || isHuge(op, op.origin(input).constant()),
				op -> atMost(op, elements.apply(op)));
	}

	/**
	 * ONNX Runtime would make a tensor of such constant sizes while it loads the model.
	 */
	private static boolean isHuge(GuardedOp op, @Nullable List<Long> sizes) {
		return sizes != null
				&& sizes.stream().mapToDouble(size -> Math.max(1, size)).reduce(1, (a, b) -> a * b) > maxElements(op);
	}

	/**
	 * It holds back the first input, since a Resize does not load with sizes of unknown
	 * length.
	 */
	private static void atMost(GuardedOp op, String elements) {
		op.refuse(0, op.notBelow(elements, op.number(maxElements(op) + 1.0)), TOO_LARGE + SizeLimit.describe(op.limit));
	}

	/** A result of unknown type is taken for float32. */
	private static long maxElements(GuardedOp op) {
		DType type = switch (op.node.getOpType()) {
			case "ConstantOfShape" ->
				OnnxMessages.attribute(op.node, "value").map(value -> ValueOrigin.of(value.getT()).type()).orElse(null);
			case "HannWindow", "HammingWindow", "BlackmanWindow" -> null;
			case "OneHot" -> op.origin(2).type();
			default -> op.origin(0).type();
		};
		return op.limit / ((type != null) ? BoundedOp.bytesOf(type.dataType()) : Float.BYTES);
	}

	private static Consumer<GuardedOp> when(Predicate<GuardedOp> applies, Consumer<GuardedOp> rule) {
		return op -> Optional.of(op).filter(applies).ifPresent(rule);
	}

}
