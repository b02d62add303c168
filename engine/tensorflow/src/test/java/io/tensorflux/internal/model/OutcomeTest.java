package io.tensorflux.internal.model;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.proto.NodeExecStats;

import io.tensorflux.Backend;
import io.tensorflux.GraphFunction;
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
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/**
 * Each of the three guards keeps Python's outcome: its shapes, errors, NaNs and values.
 */
public abstract class OutcomeTest extends RuntimeTest {

	private final ModelRuntime asSaved = open(false);

	protected OutcomeTest(Backend backend) {
		super(backend);
	}

	@ParameterizedTest
	@ValueSource(strings = { "small_picture", "short_text", "nan_in_float64", "nan_in_example", "odd_floats",
			"blank_picture", "checks_numerics", "scale_of_zero", "bytes", "scalar_input" })
	void awkwardInputsGetTheSavedGraphsOutcome(String name) {
		GraphFunction model = this.runtime.load(folder(name)).function();
		GraphFunction saved = this.asSaved.load(folder(name)).function();
		assertThat(report(model).isRewritten()).as(report(model).toString()).isTrue();
		assertThat(report(model).oneRow().backend()).isEqualTo(this.backend);
		Tensors ordinary = inputs(cases(name).get(0));
		assertThat(opsOf(model, ordinary)).as("the faster graph answers").isNotEqualTo(opsOf(saved, ordinary));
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

	protected List<Boolean> audits() {
		List<Boolean> audits = new CopyOnWriteArrayList<>();
		this.runtime.addListener(new CallListener() {

			@Override
			public void audited(FunctionId id, boolean agreed) {
				audits.add(agreed);
			}

		});
		return audits;
	}

	private static Set<String> opsOf(GraphFunction function, Tensors inputs) {
		return ((ManagedFunction) function).profile(inputs, Duration.ofMinutes(1))
			.getDevStatsList()
			.stream()
			.flatMap(device -> device.getNodeStatsList().stream())
			.map(NodeExecStats::getNodeName)
			.collect(Collectors.toSet());
	}

	protected static Optimization report(GraphFunction model) {
		return ((Optimizable) model).optimization();
	}

}
