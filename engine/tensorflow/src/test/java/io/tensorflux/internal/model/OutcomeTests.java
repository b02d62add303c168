package io.tensorflux.internal.model;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.Optimizable;
import io.tensorflux.spi.Optimization;

import static io.tensorflux.internal.model.OutcomeCases.cases;
import static io.tensorflux.internal.model.OutcomeCases.folder;
import static io.tensorflux.internal.model.OutcomeCases.inputs;
import static io.tensorflux.internal.model.OutcomeCases.python;
import static io.tensorflux.internal.model.OutcomeCases.tensor;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

/**
 * Each of the three guards keeps Python's outcome: its shapes, errors, NaNs and values.
 */
@Tag("kernels")
class OutcomeTests extends RuntimeTest {

	private final ModelRuntime asSaved = open(false);

	@ParameterizedTest
	@ValueSource(strings = { "small_picture", "short_text", "nan_in_float64", "nan_in_example", "odd_floats",
			"blank_picture", "checks_numerics", "scale_of_zero", "bytes", "scalar_input" })
	void awkwardInputsGetTheSavedGraphsOutcome(String name) {
		GraphFunction model = this.runtime.load(folder(name)).function();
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
		for (ModelRuntime each : List.of(this.runtime, this.asSaved)) {
			GraphFunction model = each.load(folder(name)).function();
			cases(name).forEach(odd -> python(odd).isMatchedBy(Outcome.of(model, inputs(odd))));
		}
	}

	@Test
	void aModelThatMagnifiesRoundingKeepsItsSavedGraph() {
		assertThat(report(this.runtime.load(folder("log_spectrum")).function()).toString()).contains("not rewritten",
				"magnifies rounding");
	}

	@ParameterizedTest
	@ValueSource(strings = { "centred", "duration" })
	void largeInputsThatLieCloseTogetherKeepTheirDifference(String name) {
		assertPythonsOutcomes(name);
	}

	@Test
	void aSmallValueIsNotJudgedByTheLargeOnesBesideIt() {
		GraphFunction model = this.runtime.load(folder("small_beside_large")).function();
		assertThat(report(model).toString()).contains("not rewritten", "moved an answer");
		JsonNode call = cases("small_beside_large").get(0);
		assertThat(model.call(inputs(call)).single().toFloatArray()[3])
			.isCloseTo(tensor(call.get("y")).toFloatArray()[3], within(1e-6f));
	}

	@Test
	void theAuditRetiresAGraphThatOnlyRealCallsShowToBeWrong() {
		List<Boolean> audits = audits();
		GraphFunction model = this.runtime.load(folder("rounds_real_calls")).function();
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
		GraphFunction model = this.runtime.load(folder("scalar_input")).function();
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
		this.runtime.addListener(new CallListener() {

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

}
