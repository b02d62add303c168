package io.tensorflux.internal.rows;

import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;

import io.tensorflux.DType;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.internal.support.Shapes;

/** Ops that compute each element from the elements at the same place. */
final class PointwiseRules {

	private static final String ELEMENTWISE = """
			Abs Acos Acosh Add AddN AddV2 Angle ApproximateEqual AsString Asin Asinh Atan Atan2 Atanh BesselI0e BesselI1e
			Betainc BitwiseAnd BitwiseOr BitwiseXor Bucketize Cast Ceil CheckNumerics CheckNumericsV2 ClipByValue Complex
			ComplexAbs Conj Cos Cosh DecodeBase64 Digamma Div DivNoNan Elu EncodeBase64 Equal Erf Erfc Erfinv Exp Expm1
			FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars Floor FloorDiv FloorMod Greater GreaterEqual Igamma Igammac Imag
			Inv Invert IsFinite IsInf IsNan LeakyRelu LeftShift Less LessEqual Lgamma Log Log1p LogicalAnd LogicalNot
			LogicalOr Maximum Minimum Mod Mul MulNoNan Ndtri Neg NextAfter NotEqual Polygamma PopulationCount Pow Real
			RealDiv Reciprocal RegexFullMatch RegexReplace Relu Relu6 RightShift Rint Round Rsqrt SelectV2 Selu Sigmoid Sign
			Sin Sinh Softplus Softsign Sqrt Square SquaredDifference StaticRegexFullMatch StaticRegexReplace StringJoin
			StringLength StringLower StringStrip StringToHashBucket StringToHashBucketFast StringToHashBucketStrong
			StringToNumber StringUpper Sub Substr Tan Tanh TruncateDiv TruncateMod UnicodeScript UnicodeTranscode Xdivy
			Xlog1py Xlogy Zeta EluGrad ReciprocalGrad ReluGrad Relu6Grad RsqrtGrad SigmoidGrad
			SoftplusGrad SqrtGrad TanhGrad
			""";

	private PointwiseRules() {
	}

	static void addTo(RuleTable table) {
		table.add("EnsureShape", PointwiseRules::ensureShape);
		table.addMany(OpTrait.PASSES_ON.names() + " PlaceholderWithDefault DeepCopy ReadVariableOp", OpFacts::takeAll);
		table.add(OpTrait.VARIABLE.names(), op -> TensorFacts.fixed(declaredShape(op)));
		table.add(OpTrait.SCALAR_TABLE.names(), op -> TensorFacts.fixed(null).as(Role.TABLE));
		table.add("Placeholder", op -> TensorFacts.fixed(null)
			.as(OpTrait.SCALAR_TABLE.includes(Attrs.text(op.node, GraphBody.TABLE)) ? Role.TABLE : Role.NONE));
		table.add(OpTrait.LOOKUP.names(),
				op -> (op.peek(0).is(Role.TABLE) && op.peek(2).rank() <= 0) ? op.computed(op.dims(1), 1) : null);
		table.add("LookupTableSize LookupTableSizeV2", op -> TensorFacts.fixed(List.of()));
		table.add(ELEMENTWISE, op -> op.computed(
				IntStream.range(0, op.inputs.size()).mapToObj(op::dims).reduce(List.of(), SizeFormula::broadcast),
				IntStream.range(0, op.inputs.size()).toArray()));
		table.add("ZerosLike OnesLike", op -> op.computed(op.shape(0)));
		table.add("Bitcast", PointwiseRules::bitcast);
		table.add("Select", PointwiseRules::selectRows);
		table.add("BiasAdd BiasAddV1", op -> {
			List<SizeFormula> dims = op.dims(0);
			dims.get(ImageRules.hasChannelsFirst(op) ? 1 : dims.size() - 1).requireFixed();
			return op.computed(dims, 0);
		});
		table.addMany("DecodeCSV", op -> Collections.nCopies(op.outputTypes.size(), op.computed(op.dims(0), 0)));
		table.add("DecodeRaw DecodePaddedRaw", op -> {
			// If the rows' lengths differ, the batch fails, and each row then runs alone.
			List<SizeFormula> dims = op.dims(0);
			dims.add(SizeFormula.unknown());
			return op.computed(dims, 0);
		});
		table.add("OneHot", op -> {
			List<SizeFormula> dims = op.dims(0);
			dims.add(op.axis(dims.size() + 1), op.sizes(1).get(0).requireFixed());
			return op.computed(dims, 0);
		});
	}

	/** Refuses a demand on the batch size, which a batch may meet but no single row. */
	private static TensorFacts ensureShape(OpFacts op) {
		TensorFacts input = op.take(0);
		List<SizeFormula> demanded = declaredShape(op);
		List<SizeFormula> dims = input.dims();
		for (int axis = 0; demanded != null && dims != null && axis < dims.size(); axis++) {
			if (demanded.get(axis).isConstant() && !dims.get(axis).isFixed()) {
				throw NotProvenException.unknown("demands a certain size of the batch");
			}
			if (demanded.get(axis).isConstant()) {
				dims.get(axis).requireSame(demanded.get(axis));
			}
		}
		return input;
	}

	/** A bitcast between types of different widths adds or removes a last axis. */
	private static @Nullable TensorFacts bitcast(OpFacts op) {
		int from = DType.find(op.attribute("T").getType()).map(DType::byteSize).orElse(0);
		int to = DType.find(op.outputTypes.get(0)).map(DType::byteSize).orElse(0);
		if (from <= 0 || to <= 0) {
			return null;
		}
		List<SizeFormula> dims = op.dims(0);
		if (from > to) {
			dims.add(SizeFormula.of(from / to));
		}
		else if (from < to) {
			dims.remove(dims.size() - 1).requireFixed();
		}
		return op.computed(dims, 0);
	}

	/** The old form of {@code SelectV2} aligns its condition with the first axis. */
	private static TensorFacts selectRows(OpFacts op) {
		List<SizeFormula> dims = SizeFormula.broadcast(op.dims(1), op.dims(2));
		List<SizeFormula> condition = op.dims(0);
		condition.addAll(Collections.nCopies(Math.max(0, dims.size() - condition.size()), SizeFormula.ONE));
		return op.computed(SizeFormula.broadcast(condition, dims), 0, 1, 2);
	}

	/** The oldest kind of variable writes an unknown shape as a scalar's. */
	private static @Nullable List<SizeFormula> declaredShape(OpFacts op) {
		Shape shape = Shapes.fromProto(op.attribute("shape").getShape());
		return (shape.isScalar() && op.type().equals("Variable")) ? null : SizeFormula.declared(shape);
	}

}
