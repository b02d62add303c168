package io.tensorflux.internal.onnx;

import java.util.stream.Stream;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import io.tensorflux.Backend;
import io.tensorflux.spi.Optimization;

import static io.tensorflux.internal.onnx.RawOps.ints;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Each translated op has TensorFlow's outcome, also on NaNs, extremes, empty tensors and
 * bad indices.
 */
class OpRulesTests extends OnnxTest {

	static Stream<OpCase> translated() {
		return Stream
			.of(OpCases.arithmetic(), OpCases.axes(), OpCases.layout(), OpCases.selection(), OpCases.products(),
					WindowCases.windows(), WindowCases.others())
			.flatMap(cases -> cases);
	}

	static Stream<OpCase> leftToTensorFlow() {
		return Stream.of(
				OpCase.ofIds("a division that may be by zero", g -> g.op("FloorDiv", 7, g.op("AddV2", g.x(), 1))),
				OpCase.ofIds("a division by minus one", g -> g.onX("FloorDiv", -1)),
				OpCase.ofIds("a size from a value", g -> g.op("Fill", g.pack(g.op("Max", g.x(), ints(0, 1))), 1f)),
				OpCase.of("the tail of Erfc", g -> g.op("Erfc", g.op("AddV2", g.onX("Tanh"), 5f)), -1, 6));
	}

	@ParameterizedTest
	@MethodSource
	void translated(OpCase ops) {
		Optimization report = compare(ops);
		assertThat(report.oneRow().backend()).as(report.toString()).isEqualTo(Backend.ONNX);
		assertThat(report.notes()).isEmpty();
	}

	@ParameterizedTest
	@MethodSource
	void leftToTensorFlow(OpCase ops) {
		assertThat(compare(ops).toString()).contains("since only TensorFlow has the ops");
	}

}
