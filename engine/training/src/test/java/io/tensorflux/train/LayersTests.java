package io.tensorflux.train;

import java.util.Arrays;
import java.util.function.BiFunction;

import org.junit.jupiter.api.Test;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfOperands;
import io.tensorflux.TfVariable;
import io.tensorflux.TracedFunction;
import io.tensorflux.tracing.EngineTest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

class LayersTests extends EngineTest {

	private static final Tensor ROWS = Tensor.of(new float[][] { { 1, 2 }, { 3, 8 } });

	private float[] eager(BiFunction<Ops, Operand<TFloat32>, Operand<TFloat32>> layer, Tensor x) {
		return this.context.eager(tf -> layer.apply(tf, TfOperands.constant(tf, x))).single().toFloatArray();
	}

	@Test
	void denseWorksOnTheLastAxisOfAnyRank() {
		Dense dense = new Dense(this.context, "dense", 2, 1);
		dense.variables().get(0).assign(Tensor.of(new float[] { 10, 1 }, 2, 1));
		dense.variables().get(1).assign(vector(0.5f));
		assertThat(eager(dense::apply, ROWS)).containsExactly(12.5f, 38.5f);
		assertThat(eager(dense::apply, ROWS.reshape(1, 2, 2))).containsExactly(12.5f, 38.5f);
	}

	@Test
	void aConvolutionPadsAndStrides() {
		Convolution sum = new Convolution(this.context, "sum", 1, 1, 2);
		sum.variables().get(0).assign(Tensor.of(new float[] { 1, 1, 1, 1 }, 2, 2, 1, 1));
		assertThat(eager(sum::apply, ROWS.reshape(1, 2, 2, 1))).containsExactly(14, 10, 11, 8);
		assertThat(eager(new Convolution(this.context, "sum", 1, 1, 2, 2)::apply, ROWS.reshape(1, 2, 2, 1)))
			.containsExactly(14);
	}

	@Test
	void anEmbeddingGivesRowsOfItsTable() {
		Embedding words = new Embedding(this.context, "words", 3, 2);
		assertThat(this.context.eager(tf -> words.apply(tf, tf.array(2))).single().row(0))
			.isEqualTo(words.variables().get(0).value().row(2));
	}

	@Test
	void layerNormNormalisesEachRow() {
		float first = (float) (0.5 / Math.sqrt(0.251));
		float second = (float) (2.5 / Math.sqrt(6.251));
		assertThat(eager(new LayerNorm(this.context, "norm", 2)::apply, ROWS))
			.containsExactly(new float[] { -first, first, -second, second }, within(1e-6f));
	}

	@Test
	void batchNormLearnsItsStatisticsOnlyInTraining() {
		BatchNorm norm = new BatchNorm(this.context, "norm", 2, 0.5);
		float first = (float) (1 / Math.sqrt(1.001));
		float second = (float) (3 / Math.sqrt(9.001));
		assertThat(eager((tf, x) -> norm.apply(tf, x, true), ROWS))
			.containsExactly(new float[] { -first, -second, first, second }, within(1e-6f));
		assertThat(eager((tf, x) -> norm.apply(tf, x, false), ROWS.rows(1, 2)))
			.containsExactly(new float[] { 2 * first, (float) (5.5 / Math.sqrt(5.001)) }, within(1e-6f));
		assertThat(norm.variables()).filteredOn(variable -> !variable.isTrainable())
			.extracting(TfVariable::value)
			.containsExactly(vector(1, 2.5f), vector(1, 5));
	}

	@Test
	void dropoutKeepsTheMeanAndDrawsAgainInEachCall() {
		Dropout dropout = new Dropout(0.75);
		TracedFunction drop = this.context.define("drop")
			.body((tf, in) -> dropout.apply(tf, tf.fill(tf.array(20_000), tf.constant(1f)), true));
		double[] kept = drop.call().single().toDoubleArray();
		assertThat(kept).containsOnly(0, 4).isNotEqualTo(drop.call().single().toDoubleArray());
		assertThat(Arrays.stream(kept).average().orElseThrow()).isCloseTo(1, within(0.1));
		assertThat(eager((tf, x) -> dropout.apply(tf, x, false), ROWS)).containsExactly(ROWS.toFloatArray());
	}

	@Test
	void metricsCountRowsAndPairs() {
		Tensor labels = Tensor.of(new int[] { 0, 0, 1, 1 });
		assertThat(Metric.AUC.of(labels, vector(0.1f, 0.4f, 0.4f, 0.8f))).isEqualTo(3.5 / 4);
		assertThat(Metric.AUC.of(Tensor.of(new boolean[] { true }), vector(1))).isNaN();
		assertThat(Metric.ACCURACY.of(labels, vector(0.1f, 0.4f, 0.4f, 0.8f))).isEqualTo(0.75);
		assertThat(Metric.ACCURACY.of(Tensor.of(new long[] { 1, 0 }), ROWS)).isEqualTo(0.5);
		assertThat(Metric.ACCURACY.of(Tensor.of(new int[][] { { 0, 1 }, { 0, 1 } }), ROWS)).isEqualTo(1);
		assertFails(() -> Metric.ACCURACY.of(labels, ROWS), StatusCode.INVALID_ARGUMENT, "one label for each row");
		assertFails(() -> Metric.ACCURACY.of(Tensor.of(new int[] { 1, 2 }), ROWS), StatusCode.INVALID_ARGUMENT,
				"from 0");
	}

}
