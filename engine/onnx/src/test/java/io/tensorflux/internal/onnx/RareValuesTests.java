package io.tensorflux.internal.onnx;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.Function;
import java.util.stream.IntStream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.tensorflow.Operand;
import org.tensorflow.proto.DataType;
import org.tensorflow.types.TFloat32;

import io.tensorflux.Backend;
import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.SessionOptions;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TfVariable;
import io.tensorflux.TracedFunction;
import io.tensorflux.spi.Optimizable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

/** Values that no trial at load makes up still get the saved graph's answers. */
class RareValuesTests extends OnnxTest {

	private static final Tensor WHOLE_NUMBERS = Tensor.of(IntStream.range(0, 2000).asDoubleStream().toArray())
		.cast(DType.FLOAT32)
		.reshape(1, -1);

	@Test
	void roundNumbersFallIntoTheSameBuckets() {
		assertSame(g -> g.op("Floor", g.onX("RealDiv", 41f)), WHOLE_NUMBERS);
		assertSame(g -> g.op("Greater", g.onX("RealDiv", 10f), 0.9f), WHOLE_NUMBERS);
		assertSame(g -> g.cast(g.op("RealDiv", g.onX("Mul", 0.01f), 4.1f), DataType.DT_INT32), WHOLE_NUMBERS);
	}

	@Test
	void theBestOfSaturatedScoresWins() {
		Tensor scores = Tensor.of(new float[] { 30_000, 50_000, 40_000 }, 1, 3);
		Tensor best = assertSame(g -> g.op("ArgMax", g.op("Sigmoid", g.onX("Mul", 0.001f)), 1), scores);
		assertThat(best.toFloatArray()).containsExactly(1);
	}

	@ParameterizedTest
	@EnumSource(names = { "TENSORFLOW", "ONNX" })
	void aVariableDividesExactly(Backend backend, @TempDir Path folder) {
		TfVariable<TFloat32> width = this.plain.variable("width", TFloat32.class, Tensor.scalar(41f));
		TracedFunction saved = define(this.plain,
				OpCase.of("ops", g -> g.op("Floor", g.onX("RealDiv", width.read(g.tf()))), -1, -1));
		GraphFunction loaded = pinnedTo(backend).load(this.plain.export(folder, saved)).function();
		assertThat(((Optimizable) loaded).optimization().oneRow().backend()).isEqualTo(backend);
		assertThat(((Optimizable) loaded).optimization().isRewritten()).isTrue();
		Tensor buckets = loaded.call(WHOLE_NUMBERS).get(0);
		assertThat(buckets.toDoubleArray())
			.isEqualTo(IntStream.range(0, 2000).map(i -> i / 41).asDoubleStream().toArray());
	}

	@Test
	void aLongRowIsSummedWithoutDrift() {
		float[] minute = new float[960_000];
		Arrays.fill(minute, 0.1f);
		Tensor row = Tensor.of(minute, 1, minute.length);
		assertThat(firstAnswer(g -> g.onX("Mean", 1), row).toDoubleArray()[0]).isCloseTo(0.1, withinPercentage(0.001));
		assertThat(firstAnswer(g -> g.onX("Sum", 1), row).toDoubleArray()[0]).isCloseTo(96_000,
				withinPercentage(0.001));
	}

	private TfContext pinnedTo(Backend backend) {
		return open(TfContext.builder().session(SessionOptions.defaults().withBackend(backend)));
	}

	private Tensor assertSame(Function<RawOps, Operand<?>> body, Tensor x) {
		Tensor answer = firstAnswer(body, x);
		assertThat(answer)
			.isEqualTo(define(open(TfContext.builder().session(SessionOptions.defaults().withOptimize(false))),
					OpCase.of("ops", body, -1, -1))
				.call(x)
				.get(0));
		return answer;
	}

	/** The report is read first, since the audit would retire a graph that is wrong. */
	private Tensor firstAnswer(Function<RawOps, Operand<?>> body, Tensor x) {
		TracedFunction function = define(pinnedTo(Backend.ONNX), OpCase.of("ops", body, -1, -1));
		function.call(Tensor.zeros(DType.FLOAT32, 1, 1));
		assertThat(report(function).oneRow().backend()).as(report(function).toString()).isEqualTo(Backend.ONNX);
		return function.call(x).get(0);
	}

}
