package io.tensorflux.internal.onnx;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.tensorflow.Operand;

import io.tensorflux.Backend;
import io.tensorflux.DType;
import io.tensorflux.Initializer;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.TracedFunction;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.OutputSize;

import static io.tensorflux.internal.onnx.RawOps.ints;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assumptions.assumeThat;
import static org.awaitility.Awaitility.await;

/** Calls on ONNX Runtime obey the limits that those on TensorFlow do. */
class OnnxLimitsTests extends OnnxTest {

	/** The work grows with the cube of the rows, so a few thousand take minutes. */
	private static final OpCase LONG_CHAIN = OpCase.of("products", g -> {
		Operand<?> square = g.op("Tanh", g.onX("MatMul", g.x(), Map.of("transpose_b", true)));
		Operand<?> result = square;
		for (int i = 0; i < 300; i++) {
			result = g.op("Softmax", g.op("MatMul", result, square));
		}
		return g.op("Sum", result, 1);
	}, -1, 2);

	@Test
	void aLongCallEndsAtItsDeadlineOrWhenItIsCancelled() {
		TracedFunction chain = onOnnxRuntime(LONG_CHAIN);
		List<Tensors> large = List.of(Tensors.of("x", rows(2000)));
		assertFails(() -> ((ManagedFunction) chain).run(large, true, CallControl.within(Duration.ofMillis(50))),
				StatusCode.DEADLINE_EXCEEDED, "50 ms");
		long end = System.nanoTime() + 50_000_000;
		assertFails(() -> ((ManagedFunction) chain).run(large, true, new CallControl() {
			@Override
			public boolean isCancelled() {
				return System.nanoTime() - end > 0;
			}
		}), StatusCode.CANCELLED, "nobody waits");
		assertThat(chain.call(rows(2)).get(0).toFloatArray()).containsExactly(new float[] { 1, 1 }, within(1e-5f));
	}

	@Test
	void anAnswerIsMeasuredBeforeItIsCopiedAlsoWhenItsMemoryIsReused() {
		TracedFunction tiled = onOnnxRuntime(OpCase.of("tiles", g -> g.onX("Tile", ints(1, 100)), -1, 2));
		CallControl small = new CallControl() {
			@Override
			public void beforeCopy(OutputSize output) {
				if (output.bytes() > 100) {
					throw new TfException(StatusCode.RESOURCE_EXHAUSTED, "Too large: " + output.bytes(), "");
				}
			}
		};
		for (int call = 0; call < 4; call++) {
			assertFails(() -> ((ManagedFunction) tiled).run(List.of(Tensors.of("x", rows(2))), true, small),
					StatusCode.RESOURCE_EXHAUSTED, "1600");
			assertThat(tiled.call(rows(2)).get(0).size()).isEqualTo(400);
		}
	}

	@Test
	@EnabledOnOs(OS.LINUX)
	void theMemoryOfLargeCallsIsFreedOnceSmallOnesFollow() {
		AtomicInteger audits = new AtomicInteger();
		ManagedContext.of(this.context).addListener(new CallListener() {
			@Override
			public void audited(FunctionId id, boolean agreed) {
				audits.incrementAndGet();
			}
		});
		TracedFunction pairs = onOnnxRuntime(OpCase.of("pairs",
				g -> g.op("Max", g.op("Tanh", g.onX("MatMul", g.x(), Map.of("transpose_b", true))), 1), -1, 2));
		IntStream.range(0, 3).forEach(call -> pairs.call(rows(8000)));
		await().until(() -> audits.get() == 4);
		long held = ManagedContext.of(this.context).residentBytes();
		await().untilAsserted(() -> {
			IntStream.range(0, 40).forEach(call -> pairs.call(rows(2)));
			assertThat(ManagedContext.of(this.context).residentBytes()).isLessThan(held - 3L * 8000 * 8000);
		});
	}

	@Test
	@EnabledOnOs(OS.LINUX)
	void aSmallGraphHasItsPoolOnlyOnceHeavyCallsHaveAskedForIt() throws IOException {
		assumeThat(Runtime.getRuntime().availableProcessors()).isGreaterThan(1);
		TracedFunction dense = onOnnxRuntime(OpCase.of("dense",
				g -> g.op("MatMul", g.onX("MatMul", g.weights(2, 256)), g.weights(256, 256)), -1, 2));
		long withoutPool = mappedWeights();
		Tensor batch = rows(1000);
		float[] expected = dense.call(batch).get(0).toFloatArray();
		await().pollInterval(Duration.ofMillis(5)).until(() -> {
			dense.call(batch);
			return mappedWeights() > withoutPool;
		});
		IntStream.range(0, 8)
			.forEach(call -> assertThat(dense.call(batch).get(0).toFloatArray()).containsExactly(expected,
					within(1e-4f)));
	}

	@Test
	void answersWhoseShapeDependsOnValuesStayRight() {
		TracedFunction head = onOnnxRuntime(OpCase.ofIds("a head", g -> g.op("Slice", g.weights(IDS + 1), ints(0),
				g.op("Reshape", g.op("AddV2", g.op("GatherV2", g.onX("Reshape", ints(-1)), 0, 0), 1), ints(1)))));
		for (int length : new int[] { 2, 2, 2, 5, 2, 2, 2, 1, 7 }) {
			assertThat(head.call(Tensor.of(new int[] { length - 1 }, 1, 1)).get(0).size()).isEqualTo(length);
		}
	}

	private TracedFunction onOnnxRuntime(OpCase ops) {
		TracedFunction function = define(this.context, ops);
		function.call(Tensor.zeros(ops.type(), 2, 2));
		assertThat(report(function).batch().backend()).as(report(function).toString()).isEqualTo(Backend.ONNX);
		return function;
	}

	/** Each session maps the weights by itself. */
	private static long mappedWeights() throws IOException {
		return Files.readAllLines(Path.of("/proc/self/maps"))
			.stream()
			.filter(mapping -> mapping.contains("prepared.weights"))
			.count();
	}

	private static Tensor rows(int count) {
		return Initializer.uniform(1, 0, 1, count, 2).create(DType.FLOAT32);
	}

}
