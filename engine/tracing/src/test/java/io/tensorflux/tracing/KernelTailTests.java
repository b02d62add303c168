package io.tensorflux.tracing;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Stream;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.internal.model.MergedRows;
import io.tensorflux.internal.trace.OpRequest;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.RowProof;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * A kernel computes most elements in a vector loop and the rest in a scalar tail. The
 * rows pass relies on the two agreeing, also for extreme values, on this processor.
 */
class KernelTailTests extends EngineTest {

	private static final double[] EXTREMES = { 0, -0.0, 0.5, -2.5, 89, -104, 70000, 3e9, -3e9, 1e19, -1e19, 1e-15,
			Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY };

	private void assertTailAgrees(String name, DType type, BiFunction<Ops, Operand<?>, Operand<?>> op) {
		ManagedFunction function = (ManagedFunction) this.context.define(name)
			.input("x", DType.FLOAT64, -1)
			.body((tf, in) -> op.apply(tf, cast(tf, in.get(0), type)));
		List<Tensor> values = Arrays.stream(EXTREMES).mapToObj(value -> Tensor.of(new double[] { value })).toList();
		assertThat(function.rowProof(Tensors.of("x", values.get(0)), false).outcome())
			.isEqualTo(RowProof.Outcome.PROVEN);
		assertThat(MergedRows.assertSameAsAlone(function,
				Collections.nCopies(5, values).stream().flatMap(List::stream).toList()))
			.isTrue();
	}

	private static Operand<?> cast(Ops tf, Operand<?> value, DType type) {
		return OpRequest.of(tf, "Cast", value).attr("DstT", type.dataType()).first();
	}

	@ParameterizedTest
	@CsvSource({ "FLOAT32, INT32", "FLOAT32, INT64", "FLOAT64, INT32", "FLOAT64, INT64", "FLOAT16, INT32",
			"BFLOAT16, INT64" })
	void aCastToAWideIntegerNeedsNoCheck(DType from, DType to) {
		assertTailAgrees("cast", from, (tf, x) -> cast(tf, x, to));
	}

	@ParameterizedTest
	@ValueSource(strings = { "Exp", "Expm1", "Log", "Log1p", "Sqrt", "Rsqrt", "Sigmoid", "Tanh", "Erf", "Relu", "Relu6",
			"Elu", "Softplus", "Sign", "Round", "Floor", "Sin" })
	void anOpOfOneOperandAgrees(String op) {
		assertTailAgrees(op, DType.FLOAT32, (tf, x) -> OpRequest.of(tf, op, x).first());
	}

	@ParameterizedTest
	@ValueSource(strings = { "Maximum", "Minimum", "Pow", "DivNoNan", "MulNoNan", "FloorMod", "Xlogy" })
	void anOpOfTwoOperandsAgrees(String op) {
		Stream.of(0f, Float.NaN)
			.forEach(other -> assertTailAgrees(op + other.intValue() + other.isNaN(), DType.FLOAT32,
					(tf, x) -> OpRequest.of(tf, op, x, tf.constant(other)).first()));
	}

}
