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
import io.tensorflux.support.Shapes;

/** Ops that compute each element from the elements at the same place. */
final class ElementwiseRules {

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

	private ElementwiseRules() {
	}

	static void addTo(RuleTable table) {
		table.add("EnsureShape", ElementwiseRules::ensureShape);
		table.addMany(OpTrait.PASSES_ON.names() + " PlaceholderWithDefault DeepCopy ReadVariableOp", step -> {
			step.takeAll();
			return step.inputs;
		});
		table.add(OpTrait.VARIABLE.names(), step -> Value.fixed(declaredShape(step)));
		table.add(OpTrait.SCALAR_TABLE.names(), step -> Value.fixed(null).as(Role.TABLE));
		table.add("Placeholder", step -> Value.fixed(null)
			.as(OpTrait.SCALAR_TABLE.includes(Attrs.text(step.node, GraphBody.TABLE)) ? Role.TABLE : Role.NONE));
		table.add(OpTrait.LOOKUP.names(), step -> (step.peek(0).is(Role.TABLE) && step.peek(2).rank() <= 0)
				? step.computed(step.dims(1), 1) : null);
		table.add("LookupTableSize LookupTableSizeV2", step -> Value.fixed(List.of()));
		table.add(ELEMENTWISE,
				step -> step.computed(
						IntStream.range(0, step.inputs.size()).mapToObj(step::dims).reduce(List.of(), Size::broadcast),
						IntStream.range(0, step.inputs.size()).toArray()));
		table.add("ZerosLike OnesLike", step -> {
			step.take(0);
			return step.computed(step.dims(0));
		});
		table.add("Bitcast", ElementwiseRules::bitcast);
		table.add("Select", ElementwiseRules::selectRows);
		table.add("BiasAdd BiasAddV1", step -> {
			List<Size> dims = step.dims(0);
			(dims.get(ImageRules.hasChannelsFirst(step) ? 1 : dims.size() - 1)).requireFixed();
			return step.computed(dims, 0);
		});
		table.addMany("DecodeCSV",
				step -> Collections.nCopies(step.outputTypes.size(), step.computed(step.dims(0), 0)));
		table.add("DecodeRaw DecodePaddedRaw", step -> {
			// If the rows' lengths differ, the batch fails, and each row then runs alone.
			List<Size> dims = step.dims(0);
			dims.add(Size.unknown());
			return step.computed(dims, 0);
		});
		table.add("OneHot", step -> {
			List<Size> dims = step.dims(0);
			dims.add(Step.index(step.attribute("axis").getI(), dims.size() + 1), step.sizes(1).get(0).requireFixed());
			return step.computed(dims, 0);
		});
	}

	/** A batch may have the length that is demanded of it, where no row alone has. */
	private static Value ensureShape(Step step) {
		Value input = step.take(0);
		List<Size> demanded = declaredShape(step);
		List<Size> dims = input.dims();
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

	/** Between types of different widths, it adds or removes a last axis. */
	private static @Nullable Value bitcast(Step step) {
		int from = DType.find(step.attribute("T").getType()).map(DType::byteSize).orElse(0);
		int to = DType.find(step.outputTypes.get(0)).map(DType::byteSize).orElse(0);
		if (from <= 0 || to <= 0) {
			return null;
		}
		List<Size> dims = step.dims(0);
		if (from > to) {
			dims.add(Size.of(from / to));
		}
		else if (from < to) {
			dims.remove(dims.size() - 1).requireFixed();
		}
		return step.computed(dims, 0);
	}

	/** The old form of {@code SelectV2} aligns its condition with the first axis. */
	private static Value selectRows(Step step) {
		List<Size> dims = Size.broadcast(step.dims(1), step.dims(2));
		List<Size> condition = step.dims(0);
		condition.addAll(Collections.nCopies(Math.max(0, dims.size() - condition.size()), Size.ONE));
		return step.computed(Size.broadcast(condition, dims), 0, 1, 2);
	}

	/** The oldest kind of variable writes an unknown shape as a scalar's. */
	private static @Nullable List<Size> declaredShape(Step step) {
		Shape shape = Shapes.fromProto(step.attribute("shape").getShape());
		return (shape.isScalar() && step.type().equals("Variable")) ? null : Size.declared(shape);
	}

}
