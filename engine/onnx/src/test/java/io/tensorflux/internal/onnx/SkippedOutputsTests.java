package io.tensorflux.internal.onnx;

import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.Operand;

import io.tensorflux.Backend;
import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TracedFunction;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.OutputSize;

import static org.assertj.core.api.Assertions.assertThat;

class SkippedOutputsTests extends OnnxTest {

	/** ONNX Runtime cannot run the last op, so that graph is run in stages. */
	@ParameterizedTest
	@ValueSource(strings = { "Relu", "Lgamma" })
	void aFasterGraphCopiesOnlyTheWantedOutputs(String last) {
		TracedFunction function = this.context.define("ops").input("x", DType.FLOAT32, -1, 8).body((tf, in) -> {
			RawOps g = new RawOps(tf, in.get(0), new Random(7));
			Operand<?> small = g.op("MatMul", g.x(), g.weights(8, 2));
			return Map.of("large", g.op("MatMul", g.x(), g.weights(8, 4096)), "product", small, "small",
					g.op(last, g.op("Exp", g.op("Tanh", small))));
		});
		Tensors x = Tensors.of("x", Tensor.of(new float[] { 1, 2, 3, 4, 3, 2, 1, 0 }, 1, 8));
		Tensors all = function.call(x);
		// Later calls use the memory of earlier ones, which may have wanted other
		// outputs.
		for (String name : List.of("small", "small", "large", "large", "small", "product", "large")) {
			AtomicLong copied = new AtomicLong();
			Tensors answer = ((ManagedFunction) function).run(List.of(x), true, new CallControl() {

				@Override
				public Set<String> wantedOutputs() {
					return Set.of(name);
				}

				@Override
				public void beforeCopy(OutputSize output) {
					copied.addAndGet(output.bytes());
				}

			});
			assertThat(answer).isEqualTo(Tensors.of(name, all.get(name)));
			assertThat(copied.get()).isBetween(all.get(name).byteSize(), all.get(name).byteSize() + 16);
		}
		assertThat(report(function).toString()).contains(Backend.ONNX.name());
	}

}
