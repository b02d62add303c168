package io.tensorflux.tracing;

import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

import org.tensorflow.Operand;

import io.tensorflux.DType;
import io.tensorflux.FunctionBuilder;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TracedFunction;

import static org.assertj.core.api.Assertions.assertThat;

/** Helps to apply loaded models inside functions. */
abstract class AppliedModelTest extends EngineTest {

	static final Tensor ROW = Tensor.of(new float[] { 1, 2 }, 1, 2);

	AppliedModelTest(boolean optimize) {
		super(optimize);
	}

	ModelVersion tuning(String name) {
		return this.context.load(DATA.resolve("tuning").resolve(name));
	}

	TracedFunction wrap(GraphFunction model) {
		FunctionBuilder builder = this.context.define("wrap" + this.context.functions().size());
		model.signature().inputs().forEach(builder::input);
		return builder.body((tf, in) -> model.apply(tf, byName(model, in::get)));
	}

	static Map<String, Operand<?>> byName(GraphFunction model, Function<String, Operand<?>> operand) {
		return model.signature()
			.inputs()
			.stream()
			.collect(Collectors.toMap(TensorSpec::name, input -> operand.apply(input.name())));
	}

	static void assertClose(Tensors actual, Tensors expected) {
		assertThat(actual.names()).containsExactlyInAnyOrderElementsOf(expected.names());
		for (String name : expected.names()) {
			assertThat(actual.get(name).shape()).as(name).isEqualTo(expected.get(name).shape());
			if (expected.get(name).type() == DType.FLOAT32) {
				assertThat(actual.get(name).toFloatArray()).as(name)
					.usingComparatorWithPrecision(1e-4f)
					.containsExactly(expected.get(name).toFloatArray());
			}
			else {
				assertThat(actual.get(name)).as(name).isEqualTo(expected.get(name));
			}
		}
	}

}
