package io.tensorflux.tracing;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

import com.google.protobuf.InvalidProtocolBufferException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfEnvironmentVariable;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.proto.TensorProto;
import org.tensorflow.types.TFloat32;
import tools.jackson.databind.JsonNode;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.GraphNode;
import io.tensorflux.SessionOptions;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfVariable;
import io.tensorflux.TracedFunction;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.Optimizable;
import io.tensorflux.spi.Optimization;
import io.tensorflux.support.TensorProtos;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

/**
 * Each of the three guards keeps Python's outcome: its shapes, errors, NaNs and values.
 */
@Tag("kernels")
class OutcomeTests extends EngineTest {

	private final TfContext asSaved = open(TfContext.builder().session(SessionOptions.defaults().withOptimize(false)));

	@ParameterizedTest
	@ValueSource(strings = { "small_picture", "short_text", "nan_in_float64", "nan_in_example", "odd_floats",
			"blank_picture", "checks_numerics", "scale_of_zero", "bytes", "scalar_input" })
	void awkwardInputsGetTheSavedGraphsOutcome(String name) {
		GraphFunction model = this.context.load(folder(name)).function();
		GraphFunction saved = this.asSaved.load(folder(name)).function();
		assertThat(report(model).isRewritten()).as(report(model).toString()).isTrue();
		Tensors ordinary = inputs(cases(name).get(0));
		assertThat(((ManagedFunction) model).profile(ordinary, Duration.ofMinutes(1)).toString())
			.contains("tensorflux_guard");
		assertThat(Outcome.of(model, ordinary)).satisfies(python(cases(name).get(0))::isMatchedBy);
		cases(name).forEach(odd -> Outcome.of(saved, inputs(odd)).isMatchedBy(Outcome.of(model, inputs(odd))));
	}

	@ParameterizedTest
	@ValueSource(strings = { "small_picture", "short_text", "scale_of_zero", "scalar_input" })
	void emptyTensorsAndErrorsArePythonsWithAnyKernels(String name) {
		assertPythonsOutcomes(name);
	}

	@ParameterizedTest
	@ValueSource(strings = { "nan_in_float64", "nan_in_example", "odd_floats", "blank_picture", "checks_numerics" })
	@DisabledIfEnvironmentVariable(named = "TF_ENABLE_ONEDNN_OPTS", matches = "1")
	void nansArePythonsByDefault(String name) {
		assertPythonsOutcomes(name);
	}

	private void assertPythonsOutcomes(String name) {
		for (TfContext context : List.of(this.context, this.asSaved)) {
			GraphFunction model = context.load(folder(name)).function();
			cases(name).forEach(odd -> python(odd).isMatchedBy(Outcome.of(model, inputs(odd))));
		}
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
	void aModelThatMagnifiesRoundingKeepsItsSavedGraph() {
		assertThat(report(this.context.load(folder("log_spectrum")).function()).toString()).contains("not rewritten",
				"magnifies rounding");
	}

	@ParameterizedTest
	@ValueSource(strings = { "centred", "duration" })
	void largeInputsThatLieCloseTogetherKeepTheirDifference(String name) {
		assertPythonsOutcomes(name);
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

	@Test
	void aSmallValueIsNotJudgedByTheLargeOnesBesideIt() {
		GraphFunction model = this.context.load(folder("small_beside_large")).function();
		assertThat(report(model).toString()).contains("not rewritten", "moved an answer");
		JsonNode call = cases("small_beside_large").get(0);
		assertThat(model.call(inputs(call)).single().toFloatArray()[3])
			.isCloseTo(tensor(call.get("y")).toFloatArray()[3], within(1e-6f));
	}

	@Test
	void theAuditRetiresAGraphThatOnlyRealCallsShowToBeWrong() {
		List<Boolean> audits = audits();
		GraphFunction model = this.context.load(folder("rounds_real_calls")).function();
		assertThat(report(model).isRewritten()).isTrue();
		JsonNode call = cases("rounds_real_calls").get(0);
		model.call(Tensor.of(new String[] { "" }));
		model.call(inputs(call));
		await().untilAsserted(() -> assertThat(audits).containsExactly(true, false));
		assertThat(report(model).toString()).contains("not rewritten", "retired", "a real call");
		python(call).isMatchedBy(Outcome.of(model, inputs(call)));
	}

	@Test
	void theAuditTakesTheFirstCallsAndThenASmallShare() {
		List<Boolean> audits = audits();
		GraphFunction model = this.context.load(folder("scalar_input")).function();
		Tensors call = inputs(cases("scalar_input").get(0));
		for (int i = 0; i < 64; i++) {
			model.call(call);
		}
		await().until(() -> audits.size() == 64);
		for (int i = 0; i < 10_000; i++) {
			model.call(call);
		}
		await().until(() -> audits.size() > 64);
		assertThat(audits).containsOnly(true).hasSizeLessThan(200);
	}

	private List<Boolean> audits() {
		List<Boolean> audits = new CopyOnWriteArrayList<>();
		ManagedContext.of(this.context).addListener(new CallListener() {

			@Override
			public void audited(FunctionId id, boolean agreed) {
				audits.add(agreed);
			}

		});
		return audits;
	}

	private static Optimization report(GraphFunction model) {
		return ((Optimizable) model).optimization();
	}

	private static Path folder(String name) {
		return DATA.resolve("outcomes/" + name + "/1");
	}

	private static JsonNode cases(String name) {
		return json("outcomes/" + name + "/cases.json");
	}

	private static Tensors inputs(JsonNode call) {
		Map<String, Tensor> inputs = new HashMap<>();
		call.get("inputs").forEachEntry((name, value) -> inputs.put(name, tensor(value)));
		return Tensors.of(inputs);
	}

	private static Outcome python(JsonNode call) {
		return call.get("y").isNull() ? new Outcome(null, StatusCode.INVALID_ARGUMENT)
				: new Outcome(tensor(call.get("y")), null);
	}

	private static Tensor tensor(JsonNode encoded) {
		try {
			return TensorProtos.fromProto(TensorProto.parseFrom(Base64.getDecoder().decode(encoded.asString())));
		}
		catch (InvalidProtocolBufferException damaged) {
			throw new IllegalStateException(damaged);
		}
	}

}
