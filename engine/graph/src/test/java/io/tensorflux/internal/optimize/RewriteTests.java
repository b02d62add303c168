package io.tensorflux.internal.optimize;

import java.util.List;
import java.util.Map;

import org.junit.jupiter.api.Test;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.Backend;
import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.spi.Optimization;

import static io.tensorflux.internal.graph.Graphs.constant;
import static io.tensorflux.internal.graph.Graphs.floats;
import static io.tensorflux.internal.graph.Graphs.op;
import static io.tensorflux.internal.graph.Graphs.program;
import static org.assertj.core.api.Assertions.assertThat;

/** What the passes hand to a back end. */
class RewriteTests {

	private final JavaBackend backend = new JavaBackend(Backend.TENSORFLOW, 0);

	@Test
	void scalesShiftsAndPaddingMoveIntoAConvolution() {
		Optimization report = optimize(Tensor.of(new float[] { 1, 2, 3, 4, 5, 6 }, 3, 1, 1, 2),
				floats("x", -1, 4, 4, 1), floats("w", 3, 1, 1, 2),
				constant("sides", Tensor.of(new int[] { 0, 0, 1, 1, 0, 0, 0, 0 }, 4, 2)),
				op("padded", "Pad", "x sides"),
				op("conv", "Conv2D", "padded w", "strides", List.of(1, 1, 1, 1), "padding", "VALID"),
				op("passed", "StopGradient", "conv"), constant("shift", Tensor.of(new float[] { 1, 2 })),
				op("shifted", "BiasAdd", "passed shift"), constant("scale", Tensor.of(new float[] { 10, 100 })),
				op("y", "Mul", "shifted scale"));
		assertThat(report.rewrites()).containsOnlyKeys("variables frozen", "batch norms and scales folded",
				"paddings folded");
		assertThat(ops().values()).extracting(NodeDef::getOp).doesNotContain("Pad", "Mul", "StopGradient");
		assertThat(Attrs.text(ops().get("conv/folded"), "padding")).isEqualTo("SAME");
		assertThat(Attrs.valueOf(ops().get("conv/weights")).toFloatArray()).containsExactly(10, 200, 30, 400, 50, 600);
		assertThat(Attrs.valueOf(ops().get("conv/shift")).toFloatArray()).containsExactly(10, 200);
	}

	@Test
	void aScaleStaysIfAnotherOpReadsTheUnscaledResult() {
		Optimization report = optimize(Tensor.zeros(DType.FLOAT32, 1, 1, 1, 2), floats("x", -1, 4, 4, 1),
				floats("w", 1, 1, 1, 2), op("conv", "Conv2D", "x w", "strides", List.of(1, 1, 1, 1), "padding", "SAME"),
				constant("scale", Tensor.scalar(2f)), op("scaled", "Mul", "conv scale"),
				op("y", "AddV2", "scaled conv"));
		assertThat(report.rewrites()).containsOnlyKeys("variables frozen");
		assertThat(ops().get("y").getInputList()).containsExactly("scaled:0", "conv/folded:0");
	}

	@Test
	void aSequenceProductBecomesAGuardedMatrixProduct() {
		optimize(Tensor.zeros(DType.FLOAT32, 3, 5), floats("x", -1, 4, 3), floats("w", 3, 5), op("e", "Exp", "x"),
				op("y", "BatchMatMulV2", "e w"));
		assertThat(ops().values()).extracting(NodeDef::getOp)
			.contains("MatMul", "L2Loss")
			.doesNotContain("BatchMatMulV2");
		assertThat(this.backend.graph.program().main().targets()).extracting(target -> ops().get(target).getOp())
			.containsOnly("Assert");
	}

	@Test
	void aGraphWithALargeOffsetIsLeftAlone() {
		Optimization report = optimize(Tensor.zeros(DType.FLOAT32, 3, 5), floats("x", -1, 3), floats("w", 3, 5),
				constant("mean", Tensor.scalar(1e6f)), op("centred", "Sub", "x mean"), op("y", "MatMul", "centred w"));
		assertThat(report.toString()).startsWith("not rewritten: on TensorFlow, its op 'centred' adds a large offset");
	}

	private Optimization optimize(Tensor weight, NodeDef... nodes) {
		return new JavaSavedGraph(0, this.backend).optimize(program("y", nodes), weight, Backend.TENSORFLOW).report();
	}

	private Map<String, NodeDef> ops() {
		return GraphBody.byName(this.backend.graph.program().main().nodes());
	}

}
