package io.tensorflux.internal.onnxfile;

import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

import org.jspecify.annotations.Nullable;

import io.tensorflux.DType;
import io.tensorflux.internal.onnx.proto.OnnxConstant;
import io.tensorflux.internal.onnx.proto.OnnxNode;

/**
 * What the guards need to know about a value, so that they are put only where a caller
 * can do harm.
 *
 * @param type its element type, if known
 * @param isChosen whether it depends on the values of a call, and not only on its shapes
 * @param hasOpenRank whether its rank may differ between calls
 * @param constant its elements, if it is a small constant of integers
 */
record ValueOrigin(@Nullable DType type, boolean isChosen, boolean hasOpenRank, @Nullable List<Long> constant) {

	static final ValueOrigin UNKNOWN = new ValueOrigin(null, true, true, null);

	/** Stands for an optional input that is left out. */
	static final ValueOrigin ABSENT = new ValueOrigin(null, false, false, null);

	private static final Set<String> GIVES_INT64 = OnnxMessages
		.ops("Shape Size ArgMax ArgMin NonZero NonMaxSuppression SequenceLength");

	private static final Set<String> GIVES_BOOL = OnnxMessages
		.ops("Equal Less LessOrEqual Greater GreaterOrEqual IsNaN IsInf RegexFullMatch OptionalHasElement");

	private static final Set<String> GIVES_INT32 = OnnxMessages.ops("MatMulInteger ConvInteger");

	/** Their results have types that are not worked out here. */
	private static final Set<String> GIVES_OTHERS = OnnxMessages
		.ops("""
				QuantizeLinear DynamicQuantizeLinear TfIdfVectorizer Multinomial StringSplit SequenceEmpty SequenceMap Optional Scan
				HannWindow HammingWindow BlackmanWindow MelWeightMatrix ImageDecoder BitCast""");

	/** The rank of their result depends on how many elements their last input has. */
	private static final Pattern TAKES_AXES = Pattern
		.compile("Reshape|Expand|ConstantOfShape|Squeeze|Unsqueeze|Reduce.*|Col2Im");

	static ValueOrigin of(OnnxConstant constant) {
		return new ValueOrigin(OnnxMessages.type(constant.getDataType()), false, false,
				OnnxMessages.smallIntegers(constant));
	}

	/**
	 * Describes one result of an op.
	 * @param bodyResults the results of its last branch or body, if it has any
	 */
	static ValueOrigin of(OnnxNode node, int output, List<ValueOrigin> inputs, List<ValueOrigin> bodyResults) {
		String op = OnnxMessages.op(node);
		if (op.equals("Constant")) {
			return of(OnnxMessages.value(node));
		}
		if (op.equals("Identity") && inputs.size() == 1) {
			return inputs.get(0);
		}
		if (!bodyResults.isEmpty()) {
			// A loop's body gives its condition first.
			return new ValueOrigin(typeAt(bodyResults, op.equals("Loop") ? output + 1 : output), true, true, null);
		}
		boolean isChosen = inputs.stream().anyMatch(ValueOrigin::isChosen);
		boolean hasOpenRank = inputs.stream().anyMatch(ValueOrigin::hasOpenRank);
		if (op.equals("Shape") || op.equals("Size")) {
			return new ValueOrigin(DType.INT64, hasOpenRank, false, null);
		}
		boolean hasOperand = op.equals("ConstantOfShape") || !OnnxMessages.input(node, 1).isEmpty();
		if (TAKES_AXES.matcher(op).matches() && hasOperand && !inputs.isEmpty()) {
			hasOpenRank = inputs.get(inputs.size() - 1).isChosen || (hasOpenRank && !op.equals("Reshape"));
		}
		hasOpenRank |= op.equals("SequenceAt")
				|| (op.equals("Squeeze") && !hasOperand && OnnxMessages.integers(node, "axes").isEmpty());
		return new ValueOrigin(type(node, output, inputs), isChosen || op.startsWith("Random"), hasOpenRank, null);
	}

	ValueOrigin withType(@Nullable DType other) {
		return new ValueOrigin((other != null) ? other : this.type, this.isChosen, this.hasOpenRank, this.constant);
	}

	private static @Nullable DType type(OnnxNode node, int output, List<ValueOrigin> inputs) {
		String op = node.getOpType();
		if (!OnnxMessages.isStandard(node.getDomain()) || GIVES_OTHERS.contains(op)) {
			return null;
		}
		if (GIVES_INT64.contains(op) || (output > 0 && Set.of("TopK", "MaxPool", "Unique").contains(op))) {
			return DType.INT64;
		}
		if (GIVES_BOOL.contains(op) || GIVES_INT32.contains(op)) {
			return GIVES_BOOL.contains(op) ? DType.BOOL : DType.INT32;
		}
		return switch (op) {
			case "Cast" -> OnnxMessages.type(OnnxMessages.integer(node, "to", 0));
			case "CastLike", "Where", "DequantizeLinear" -> typeAt(inputs, 1);
			case "OneHot" -> typeAt(inputs, 2);
			case "ConstantOfShape" -> OnnxMessages
				.type(OnnxMessages.attribute(node, "value").map(value -> value.getT().getDataType()).orElse(1));
			case "Add", "Sub", "Mul", "Div", "Mod", "Min", "Max", "Concat" ->
				(typeAt(inputs, 0) != null) ? typeAt(inputs, 0) : typeAt(inputs, 1);
			default -> OnnxMessages.attribute(node, "dtype").isPresent()
					? OnnxMessages.type(OnnxMessages.integer(node, "dtype", 0)) : typeAt(inputs, 0);
		};
	}

	private static @Nullable DType typeAt(List<ValueOrigin> values, int index) {
		return (index < values.size()) ? values.get(index).type : null;
	}

}
