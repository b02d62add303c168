package io.tensorflux.internal.optimize;

import java.util.Collections;
import java.util.List;

import org.junit.jupiter.api.Test;

import io.tensorflux.Backend;
import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.spi.CallControl;

import static io.tensorflux.internal.graph.Graphs.floats;
import static io.tensorflux.internal.graph.Graphs.op;
import static io.tensorflux.internal.graph.Graphs.program;
import static org.assertj.core.api.Assertions.assertThat;

/** How the optimiser chooses among back ends. Their speeds lie far apart. */
class BackendChoiceTests {

	private static final Tensor ROW = Tensor.of(new float[] { 1, 2 }, 1, 2);

	private final JavaBackend quick = new JavaBackend(Backend.ONNX, 0);

	private final JavaBackend slow = new JavaBackend(Backend.TENSORFLOW, 5);

	@Test
	void theFasterOfTwoIsKeptAndAllButTheBestAreClosed() {
		JavaSavedGraph saved = new JavaSavedGraph(10, this.slow, this.quick);
		assertAnsweredBy(this.quick, optimize(saved, Backend.AUTO));
		assertThat(this.slow.closed).isTrue();
		assertThat(this.quick.closed).isFalse();
		saved.cleanUps.forEach(Runnable::run);
		assertThat(this.quick.closed).isTrue();
	}

	@Test
	void oneRowAndABatchEachGetTheirOwnFastest() {
		this.quick.microsForEachRow = 1000;
		JavaBackend steady = new JavaBackend(Backend.TENSORFLOW, 2);
		OptimizedCall best = optimize(new JavaSavedGraph(10, steady, this.quick), Backend.AUTO);
		assertThat(best.report().toString()).contains("for one row on ONNX Runtime", "for a batch on TensorFlow");
		assertAnsweredBy(this.quick, best);
		int before = steady.calls;
		best.call(Collections.nCopies(8, List.of(ROW)), CallControl.NONE);
		assertThat(steady.calls).isEqualTo(before + 1);
	}

	@Test
	void oneThatDeclinesAnOpIsPassedOverWithANote() {
		this.slow.declinedOp = "MatMul";
		OptimizedCall best = optimize(new JavaSavedGraph(5, this.slow, this.quick), Backend.AUTO);
		assertThat(best.report().notes()).containsExactly("on TensorFlow, it cannot run the products of this graph");
		assertThat(this.slow.graph).isNull();
		assertAnsweredBy(this.quick, best);
	}

	@Test
	void oneThatGivesWrongAnswersIsDroppedByTheTrial() {
		this.quick.answer = input -> Tensor.zeros(DType.FLOAT32, input.shape().asArray());
		OptimizedCall best = optimize(new JavaSavedGraph(0, this.quick), Backend.AUTO);
		assertThat(best.report().toString()).startsWith("not rewritten").contains("it moved an answer by");
		assertThat(this.quick.closed).isTrue();
		assertThat(best.call(List.of(List.of(ROW)), CallControl.NONE)).containsExactly(ROW);
	}

	@Test
	void oneThatIsSlowerThanTheSavedGraphIsDropped() {
		OptimizedCall best = optimize(new JavaSavedGraph(0, this.slow), Backend.AUTO);
		assertThat(best.report().toString()).startsWith("not rewritten").contains("it was slower");
		assertThat(this.slow.closed).isTrue();
	}

	@Test
	void aNamedOneIsUsedHoweverSlowItIs() {
		assertAnsweredBy(this.slow, optimize(new JavaSavedGraph(0, this.quick, this.slow), Backend.TENSORFLOW));
		assertThat(this.quick.graph).isNull();
	}

	@Test
	void oneThatGoesWrongAfterItsTrialIsRetiredByTheAudit() {
		OptimizedCall best = optimize(new JavaSavedGraph(0, this.slow), Backend.TENSORFLOW);
		this.slow.answer = input -> Tensor.zeros(DType.FLOAT32, 1, 2);
		best.call(List.of(List.of(ROW)), CallControl.NONE);
		assertThat(best.report().toString()).contains("the faster graph was retired");
		assertThat(best.call(List.of(List.of(ROW)), CallControl.NONE)).containsExactly(ROW);
	}

	private static OptimizedCall optimize(JavaSavedGraph saved, Backend backend) {
		Program product = program("y", floats("x", -1, 2), floats("w", 2, 2), op("y", "MatMul", "x w"));
		return saved.optimize(product, Tensor.of(new float[] { 1, 0, 0, 1 }, 2, 2), backend);
	}

	private static void assertAnsweredBy(JavaBackend backend, OptimizedCall best) {
		int before = backend.calls;
		assertThat(best.call(List.of(List.of(ROW)), CallControl.NONE)).containsExactly(ROW);
		assertThat(backend.calls).isEqualTo(before + 1);
	}

}
