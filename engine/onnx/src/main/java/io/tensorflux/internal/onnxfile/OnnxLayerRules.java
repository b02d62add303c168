package io.tensorflux.internal.onnxfile;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.tensorflux.internal.rows.SizeFormula;

/**
 * The rules of ops that combine elements along some axes, which must not hold the rows.
 */
final class OnnxLayerRules {

	private OnnxLayerRules() {
	}

	static void addTo(OnnxRowRules rules) {
		rules.add("Softmax LogSoftmax Hardmax", step -> {
			// Before opset 13 they took all axes from the given one as one.
			int rank = step.dims(0).size();
			int axis = step.axis((step.opset < 13) ? 1 : -1, rank);
			return step.result(across(step, axis, (step.opset < 13) ? rank : axis + 1));
		});
		rules.add("LayerNormalization RMSNormalization SimplifiedLayerNormalization", step -> {
			int rank = step.dims(0).size();
			List<SizeFormula> dims = across(step, step.axis(-1, rank), rank);
			IntStream.range(1, 3)
				.filter(step::has)
				.forEach(input -> SizeFormula.broadcast(dims, step.fixedDims(input)));
			return step.result(dims);
		});
		rules.add("BatchNormalization", step -> {
			boolean isTraining = step.integer("training_mode", 0) != 0 || step.node.getOutputCount() > 1;
			return step.result(across(step, isTraining ? 0 : 1, step.dims(0).size()));
		});
		rules.add("InstanceNormalization GroupNormalization LRN",
				step -> step.result(across(step, 1, step.dims(0).size())));
		rules.add("LpNormalization", step -> along(step, step.integer("axis", -1)));
		rules.add("CumSum", step -> along(step, step.constants("", 1).get(0)));
		rules.add("Trilu", step -> step.result(across(step, step.dims(0).size() - 2, step.dims(0).size())));
		rules.add("""
				ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum
				ReduceSumSquare""", step -> reduce(step, step.constants("axes", 1)));
		rules.add("ArgMax ArgMin", step -> reduce(step, List.of(step.integer("axis", 0))));
		rules.addMany("TopK", step -> {
			List<SizeFormula> dims = step.dims(0);
			dims.set(step.axis(-1, dims.size()),
					step.has(1) ? step.sizes(1).get(0).requireFixed() : SizeFormula.of(step.integer("k", 1)))
				.requireFixed();
			return Collections.nCopies(2, step.result(dims));
		});
		rules.add("MatMul", step -> product(step, 1));
		rules.add("MatMulInteger", step -> {
			OnnxStep.require(!step.has(2) || SizeFormula.product(step.fixedDims(2)).equals(SizeFormula.ONE));
			OnnxStep.require(!step.peek(1).holdsRows());
			return product(step, 1);
		});
		rules.add("Gemm", OnnxLayerRules::gemm);
		rules.add("Einsum", OnnxLayerRules::einsum);
		rules.add("Conv ConvInteger", step -> convolution(step, 1));
		rules.add("QLinearConv", step -> convolution(step, 3));
		rules.add("ConvTranspose",
				step -> picture(step, step.fixedDims(1).get(1).times(SizeFormula.of(step.integer("group", 1))),
						axis -> SizeFormula.unknown()));
		// The second result of a max pool counts its places through the whole batch.
		rules.add("MaxPool AveragePool LpPool", step -> picture(step, step.dims(0).get(1),
				axis -> windows(step, axis, SizeFormula.of(OnnxMessages.entry(step.node, "kernel_shape", axis, 1)))));
		rules.add("GlobalAveragePool GlobalMaxPool GlobalLpPool",
				step -> picture(step, step.dims(0).get(1), axis -> SizeFormula.ONE));
		rules.add("DepthToSpace SpaceToDepth",
				step -> picture(step, SizeFormula.unknown(), axis -> SizeFormula.unknown()));
		rules.addMany("LSTM GRU RNN", OnnxLayerRules::recurrent);
		rules.add("Attention", OnnxLayerRules::attention);
		// These come from scikit-learn, XGBoost and LightGBM.
		rules.add("ai.onnx.ml.Scaler ai.onnx.ml.Normalizer ai.onnx.ml.Imputer", step -> step.result(table(step)));
		rules.add(
				"ai.onnx.ml.LinearRegressor ai.onnx.ml.SVMRegressor ai.onnx.ml.TreeEnsembleRegressor ai.onnx.ml.TreeEnsemble ai.onnx.ml.ArrayFeatureExtractor",
				step -> step.result(List.of(table(step).get(0), SizeFormula.unknown())));
		rules.addMany("ai.onnx.ml.LinearClassifier ai.onnx.ml.SVMClassifier ai.onnx.ml.TreeEnsembleClassifier",
				step -> List.of(step.result(table(step).subList(0, 1)),
						step.result(List.of(table(step).get(0), SizeFormula.unknown()))));
		rules.add("ai.onnx.ml.OneHotEncoder",
				step -> step.result(Stream.concat(step.dims(0).stream(), Stream.of(SizeFormula.unknown())).toList()));
	}

	/**
	 * Returns the shape of the first input, whose elements are combined along those axes.
	 */
	private static List<SizeFormula> across(OnnxStep step, int from, int to) {
		List<SizeFormula> dims = step.dims(0);
		OnnxStep.require(from >= 0 && from <= to);
		dims.subList(from, to).forEach(SizeFormula::requireFixed);
		return dims;
	}

	private static OnnxValue along(OnnxStep step, long axis) {
		int index = OnnxStep.index(axis, step.dims(0).size());
		return step.result(across(step, index, index + 1));
	}

	private static List<SizeFormula> table(OnnxStep step) {
		OnnxStep.require(step.dims(0).size() == 2);
		return across(step, 1, 2);
	}

	private static OnnxValue reduce(OnnxStep step, List<Long> axes) {
		List<SizeFormula> dims = step.dims(0);
		Set<Integer> reduced = axes.stream().map(axis -> OnnxStep.index(axis, dims.size())).collect(Collectors.toSet());
		OnnxStep.require(!axes.isEmpty() || step.integer("noop_with_empty_axes", 0) == 0);
		List<SizeFormula> left = new ArrayList<>();
		for (int axis = 0; axis < dims.size(); axis++) {
			if (axes.isEmpty() || reduced.contains(axis)) {
				dims.get(axis).requireFixed();
				left.addAll(Collections.nCopies((step.integer("keepdims", 1) != 0) ? 1 : 0, SizeFormula.ONE));
			}
			else {
				left.add(dims.get(axis));
			}
		}
		return step.result(left);
	}

	private static OnnxValue product(OnnxStep step, int second) {
		List<SizeFormula> a = step.dims(0);
		List<SizeFormula> b = step.dims(second);
		a.remove(a.size() - 1).requireFixed();
		b.remove(Math.max(0, b.size() - 2)).requireFixed();
		// A vector has no axis left.
		List<SizeFormula> ends = Stream.of(a, b)
			.filter(dims -> !dims.isEmpty())
			.map(dims -> dims.remove(dims.size() - 1))
			.toList();
		return step.result(Stream.concat(SizeFormula.broadcast(a, b).stream(), ends.stream()).toList());
	}

	private static OnnxValue gemm(OnnxStep step) {
		List<SizeFormula> a = step.dims(0);
		List<SizeFormula> b = step.dims(1);
		a.remove((step.integer("transA", 0) != 0) ? 0 : 1).requireFixed();
		b.remove((step.integer("transB", 0) != 0) ? 1 : 0).requireFixed();
		return step.result(SizeFormula.broadcast(List.of(a.get(0), b.get(0)), step.has(2) ? step.dims(2) : List.of()));
	}

	private static OnnxValue einsum(OnnxStep step) {
		String[] sides = OnnxMessages.text(step.node, "equation", "")
			.replace(" ", "")
			.replace("...", ".")
			.split("->", -1);
		String[] terms = sides[0].split(",", -1);
		OnnxStep.require(sides.length == 2 && terms.length == step.count());
		// A letter stands for one axis, and the dot for any number of them.
		Map<Character, List<SizeFormula>> axes = new HashMap<>();
		for (int input = 0; input < terms.length; input++) {
			List<SizeFormula> dims = step.dims(input);
			OnnxStep.require(terms[input].chars().distinct().count() == terms[input].length()
					&& dims.size() >= terms[input].length() - 1);
			int next = 0;
			for (char letter : terms[input].toCharArray()) {
				int count = (letter == '.') ? dims.size() - terms[input].length() + 1 : 1;
				axes.merge(letter, dims.subList(next, next + count), SizeFormula::broadcast);
				next += count;
			}
			OnnxStep.require(next == dims.size());
		}
		List<SizeFormula> dims = new ArrayList<>();
		sides[1].chars()
			.forEach(letter -> dims.addAll(Objects.requireNonNullElse(axes.remove((char) letter), List.of())));
		axes.values().forEach(summed -> summed.forEach(SizeFormula::requireFixed));
		return step.result(dims);
	}

	private static OnnxValue convolution(OnnxStep step, int weights) {
		List<SizeFormula> kernel = step.fixedDims(weights);
		return picture(step, kernel.get(0), axis -> windows(step, axis, kernel.get(axis + 2)));
	}

	/** Describes an op that takes each picture, with its channels first, by itself. */
	private static OnnxValue picture(OnnxStep step, SizeFormula channels, IntFunction<SizeFormula> side) {
		List<SizeFormula> dims = across(step, 1, step.dims(0).size());
		dims.set(1, channels);
		IntStream.range(2, dims.size()).forEach(axis -> dims.set(axis, side.apply(axis - 2)));
		return step.result(dims);
	}

	/**
	 * A reshape to rows of a fixed width is proven only if the picture's size is known.
	 */
	private static SizeFormula windows(OnnxStep step, int axis, SizeFormula kernel) {
		List<SizeFormula> dims = step.dims(0);
		SizeFormula length = dims.get(axis + 2);
		long stride = OnnxMessages.entry(step.node, "strides", axis, 1);
		long dilation = OnnxMessages.entry(step.node, "dilations", axis, 1);
		String padding = OnnxMessages.text(step.node, "auto_pad", "NOTSET");
		boolean roundsUp = step.integer("ceil_mode", 0) != 0;
		if (!length.isConstant() || !kernel.isConstant()
				|| (padding.startsWith("SAME") && (dilation != 1 || roundsUp))) {
			return SizeFormula.unknown();
		}
		long before = padding.equals("NOTSET") ? OnnxMessages.entry(step.node, "pads", axis, 0) : 0;
		long after = padding.equals("NOTSET") ? OnnxMessages.entry(step.node, "pads", axis + dims.size() - 2, 0) : 0;
		long room = padding.startsWith("SAME") ? length.factor() - 1
				: length.factor() + before + after - dilation * (kernel.factor() - 1) - 1;
		long steps = (room + (roundsUp ? stride - 1 : 0)) / stride;
		// Runtimes differ on a last window that starts in the padding.
		return (room < 0 || (roundsUp && steps * stride >= length.factor() + before)) ? SizeFormula.unknown()
				: SizeFormula.of(steps + 1);
	}

	/**
	 * The rows are on the second axis, after the steps. Lengths and states follow them.
	 */
	private static List<OnnxValue> recurrent(OnnxStep step) {
		List<SizeFormula> x = step.dims(0);
		OnnxStep.require(step.integer("layout", 0) == 0 && x.size() == 3);
		x.get(2).requireFixed();
		List<SizeFormula> weights = step.fixedDims(2);
		if (step.has(4)) {
			x.get(1).requireSame(step.dims(4).get(0));
		}
		IntStream.of(5, 6).filter(step::has).forEach(state -> x.get(1).requireSame(step.dims(state).get(1)));
		OnnxValue last = step.result(List.of(weights.get(0), x.get(1), weights.get(2)));
		return List.of(step.result(List.of(x.get(0).requireFixed(), weights.get(0), x.get(1), weights.get(2))), last,
				last);
	}

	private static OnnxValue attention(OnnxStep step) {
		List<SizeFormula> query = step.dims(0);
		for (int input = 0; input < 3; input++) {
			List<SizeFormula> dims = step.dims(input);
			query.get(0).requireSame(dims.remove(0));
			dims.forEach(SizeFormula::requireFixed);
		}
		if (step.has(3)) {
			SizeFormula.broadcast(
					List.of(query.get(0), SizeFormula.unknown(), SizeFormula.unknown(), SizeFormula.unknown()),
					step.dims(3));
		}
		OnnxStep.require(IntStream.range(4, step.count()).noneMatch(step::has));
		query.set(query.size() - 1, (query.size() == 4) ? step.dims(2).get(3) : SizeFormula.unknown());
		return step.result(query);
	}

}
