package io.tensorflux.tracing;

import java.util.List;
import java.util.Map;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.tensorflow.Operand;
import org.tensorflow.types.TFloat32;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.GraphNode;
import io.tensorflux.SessionOptions;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TfVariable;
import io.tensorflux.TracedFunction;
import io.tensorflux.internal.model.KerasAnswers;
import io.tensorflux.internal.model.Outcome;
import io.tensorflux.spi.LoadOptions;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.spi.Optimizable;
import io.tensorflux.spi.OptimizeOptions;
import io.tensorflux.spi.Precision;

import static io.tensorflux.internal.model.OutcomeCases.cases;
import static io.tensorflux.internal.model.OutcomeCases.folder;
import static io.tensorflux.internal.model.OutcomeCases.inputs;
import static io.tensorflux.internal.model.OutcomeCases.python;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

/** Traces get faster graphs as models do, and keep Python's outcomes as well. */
@Tag("kernels")
class OptimizedTraceTests extends EngineTest {

	private final TfContext asSaved = open(TfContext.builder().session(SessionOptions.defaults().withOptimize(false)));

	@Test
	void aFunctionThatAppliesAModelIsRewrittenUnlessTheModelForbidsIt() {
		for (boolean enabled : new boolean[] { true, false }) {
			LoadedVersion loaded = ManagedContext.of(this.context)
				.load("convolutional", KerasAnswers.folder("convolutional"), LoadOptions.DEFAULTS);
			loaded.optimize(Map.of(), new OptimizeOptions(enabled, null, Precision.FLOAT32, 1e-4));
			GraphFunction model = loaded.function();
			TracedFunction composed = this.context.define("composed" + enabled)
				.input("x", DType.FLOAT32, -1, 12, 12, 3)
				.body((tf, in) -> model.apply(tf, in.get(0)).get(0));
			assertThat(composed.call(KerasAnswers.input("convolutional")).single().toFloatArray())
				.containsExactly(KerasAnswers.expected("convolutional"), within(2e-5f));
			assertThat(((Optimizable) composed.traces().get(0)).optimization()
				.rewrites()
				.get("batch norms and scales folded")).isEqualTo(enabled ? 5 : null);
		}
	}

	@Test
	void twoScalesAfterAConstantFilterDoNotEndTheProcess() {
		TracedFunction scaled = this.asSaved.define("scaled").input("x", DType.FLOAT32, -1, 1, 1, 1).body((tf, in) -> {
			Operand<TFloat32> filter = tf.constant(new float[][][][] { { { { 2, 4 } } } });
			Operand<TFloat32> product = tf.nn.conv2d(in.<TFloat32>get(0), filter, List.of(1L, 1L, 1L, 1L), "SAME");
			return tf.math.mul(tf.math.realDiv(product, tf.constant(new float[] { 2, 8 })),
					tf.constant(new float[][] { { 3 } }));
		});
		assertThat(scaled.call(Tensor.of(new float[] { 1 }, 1, 1, 1, 1)).single().toFloatArray()).containsExactly(3,
				1.5f);
	}

	@Test
	void aFunctionThatAppliesAModelGetsAnEmptyResultToo() {
		for (TfContext context : List.of(this.context, this.asSaved)) {
			GraphFunction model = context.load(folder("small_picture")).function();
			TfVariable<TFloat32> calls = context.variable("calls", TFloat32.class, Tensor.scalar(0f));
			for (boolean counts : new boolean[] { false, true }) {
				TracedFunction composed = context.define("composed" + counts)
					.input("x", DType.FLOAT32, -1, -1, -1, 2)
					.body((tf, in) -> {
						if (counts) {
							// A function that changes state runs in the eager context.
							calls.assignAdd(tf, tf.constant(1f));
						}
						return model.apply(tf, in.get(0)).get(0);
					});
				cases("small_picture").forEach(odd -> python(odd).isMatchedBy(Outcome.of(composed, inputs(odd))));
			}
			assertThat(model.graph().operations()).extracting(GraphNode::name)
				.noneMatch(name -> name.contains("unchecked") || name.contains("shape_"));
		}
	}

	@Test
	@EnabledOnOs(OS.LINUX)
	void aSubnormalFloatCountsAsZeroOnEveryThreadAsInPython() {
		TracedFunction squared = this.context.define("squared")
			.input("x", DType.FLOAT32, -1)
			.body((tf, in) -> tf.math.square(in.<TFloat32>get(0)));
		// The first call runs on TensorFlow's pool, and later ones on this thread.
		for (int call = 0; call < 20; call++) {
			assertThat(squared.call(vector(1e-20f, 2)).single()).isEqualTo(vector(0, 4));
		}
		assertThat(vector(1e-20f).toFloat() * 1e-20f).isGreaterThan(0);
	}

	@Test
	void aComposedFunctionIsTriedOnMoreThanItsFirstCall() {
		GraphFunction model = this.context.load(folder("small_beside_large")).function();
		TracedFunction composed = this.context.define("composed")
			.input("x", DType.FLOAT32, -1, 2)
			.body((tf, in) -> model.apply(tf, in.get(0)).get(0));
		composed.call(Tensor.of(new float[] { 0, -200 }, 1, 2));
		assertThat(((Optimizable) composed.traces().get(0)).optimization().toString()).contains("moved an answer");
	}

}
