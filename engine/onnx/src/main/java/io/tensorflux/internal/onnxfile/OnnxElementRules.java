package io.tensorflux.internal.onnxfile;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

import io.tensorflux.DType;
import io.tensorflux.internal.rows.SizeFormula;

/**
 * The rules of ops that work element by element. On small values they follow the elements
 * too, since exporters compute shapes with the same ops.
 */
final class OnnxElementRules {

	private OnnxElementRules() {
	}

	static void addTo(OnnxRowRules rules) {
		rules.add("Constant", step -> OnnxValue.of(OnnxMessages.value(step.node)));
		rules.add("Identity", step -> {
			step.shapeOf(0);
			return step.peek(0);
		});
		rules.add(
				"""
						Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot Ceil Celu Clip Cos Cosh Elu Erf Exp Floor Gelu HardSigmoid
						HardSwish IsInf IsNaN LeakyRelu Log Mish Neg Not Reciprocal RegexFullMatch Relu Round Selu Shrink Sigmoid Sign Sin
						Sinh Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu com.microsoft.Gelu com.microsoft.QuickGelu
						ai.onnx.ml.Binarizer ai.onnx.ml.LabelEncoder ai.onnx.ml.CategoryMapper""",
				step -> elementwise(step, 1));
		rules
			.add("""
					Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Div Equal Greater GreaterOrEqual Less LessOrEqual Max Mean Min Mod
					Mul Or Pow PRelu StringConcat Sub Sum Where Xor com.microsoft.BiasGelu com.microsoft.FastGelu""",
					step -> elementwise(step, step.count()));
		rules.add("Cast", OnnxElementRules::cast);
		rules.add("CastLike", step -> {
			if (step.peek(1).dims() != null) {
				step.shapeOf(1);
			}
			return OnnxValue.of(step.dims(0), step.peek(0).outer());
		});
		// One that is training draws random numbers, and has ended the proof already.
		rules.addMany("Dropout", step -> Collections.nCopies(2, step.result(step.dims(0))));
		rules.add("QuantizeLinear DequantizeLinear", step -> {
			List<SizeFormula> dims = step.dims(0);
			if (!SizeFormula.product(step.fixedDims(1)).equals(SizeFormula.ONE)) {
				OnnxStep.require(!step.peek(0).holdsRows() || step.integer("block_size", 0) == 0);
				dims.get(step.axis(1, dims.size())).requireFixed();
			}
			return step.result(dims);
		});
		// Its scale comes from the largest value of all rows.
		rules.addMany("DynamicQuantizeLinear", step -> {
			step.dims(0).forEach(SizeFormula::requireFixed);
			return List.of();
		});
	}

	private static OnnxValue elementwise(OnnxStep step, int count) {
		OnnxStep.require(count > 0);
		boolean isSmall = step.areSmall(count);
		List<SizeFormula> dims = List.of();
		for (int i = 0; i < count; i++) {
			dims = SizeFormula.broadcast(dims, isSmall ? step.shapeOf(i) : step.dims(i));
		}
		if (!isSmall || dims.size() > 1) {
			IntStream.range(0, count).forEach(step::dims);
			return step.result(dims);
		}
		List<List<SizeFormula>> operands = IntStream.range(0, count).mapToObj(step::sizes).toList();
		boolean isFractional = step.isFractional(count);
		List<SizeFormula> content = new ArrayList<>();
		for (int i = 0; i < SizeFormula.product(dims).factor(); i++) {
			int place = i;
			List<SizeFormula> elements = operands.stream()
				.map(operand -> operand.get((operand.size() == 1) ? 0 : place))
				.toList();
			content.add(isFractional ? opaque(elements) : compute(step.node.getOpType(), elements));
		}
		return OnnxValue.small(dims, content, isFractional);
	}

	private static SizeFormula compute(String op, List<SizeFormula> elements) {
		SizeFormula a = elements.get(0);
		if (op.equals("Where") && a.isConstant()) {
			return elements.get((a.factor() != 0) ? 1 : 2);
		}
		if (elements.size() != 2) {
			return op.equals("Not") ? a.fold(a, (x, same) -> (x == 0) ? 1 : 0) : opaque(elements);
		}
		SizeFormula b = elements.get(1);
		return switch (op) {
			case "Add" -> a.plus(b);
			case "Sub" -> b.isConstant() ? a.plus(SizeFormula.of(-b.factor())) : a.opaque(b);
			case "Mul" -> a.times(b);
			case "Div" -> (a.isConstant() && b.isConstant()) ? a.fold(b, (x, y) -> x / y)
					: Objects.requireNonNullElseGet(a.dividedBy(b), () -> a.opaque(b));
			case "Mod" -> (a.factor() >= 0 && b.factor() > 0) ? a.fold(b, (x, y) -> x % y) : a.opaque(b);
			// PyTorch's expand asks which of its sizes are -1.
			case "Equal" -> (a.holdsRows() && a.symbols().isEmpty() && b.isConstant() && b.factor() < 0)
					? SizeFormula.ZERO : a.fold(b, (x, y) -> (x == y) ? 1 : 0);
			default -> a.opaque(b);
		};
	}

	/** Whole numbers keep their formulas only in a type that is wide enough. */
	private static OnnxValue cast(OnnxStep step) {
		OnnxValue value = step.peek(0);
		if (value.content() == null) {
			return step.result(step.dims(0));
		}
		DType type = OnnxMessages.type(step.integer("to", 0));
		boolean isWhole = type == DType.INT64 || type == DType.INT32 || type == DType.BOOL;
		return OnnxValue.small(step.shapeOf(0), step.sizes(0).stream().map(element -> {
			boolean isKept = isWhole && !value.isFractional()
					&& (type == DType.INT64 || ((type == DType.INT32) ? element.factor() == (int) element.factor()
							: element.equals(SizeFormula.ZERO) || element.equals(SizeFormula.ONE)));
			return isKept ? element : element.opaque(element);
		}).toList(), !isWhole);
	}

	private static SizeFormula opaque(List<SizeFormula> elements) {
		return elements.stream().reduce(SizeFormula.ONE, SizeFormula::opaque);
	}

}
