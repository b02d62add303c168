package io.tensorflux.internal.model;

import java.util.List;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

import io.tensorflux.Backend;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;

import static io.tensorflux.internal.model.OutcomeCases.cases;
import static io.tensorflux.internal.model.OutcomeCases.folder;
import static io.tensorflux.internal.model.OutcomeCases.inputs;
import static io.tensorflux.internal.model.OutcomeCases.python;
import static io.tensorflux.internal.model.OutcomeCases.tensor;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

/** Adds the models whose answers TensorFlow's own rewrites move. */
@Tag("kernels")
class OutcomeTests extends OutcomeTest {

	OutcomeTests() {
		super(Backend.TENSORFLOW);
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

}
