package io.tensorflux.autoconfigure;

import java.util.Map;

import org.junit.jupiter.api.Test;
import org.springframework.mock.env.MockEnvironment;

import static org.assertj.core.api.Assertions.assertThat;

class PipelinePropertiesTests {

	@Test
	void aNullIsRefusedUnlessThePipelineSaysNaN() {
		MockEnvironment environment = new MockEnvironment().withProperty("tensorflux.kafka.pipelines.usual.model", "m")
			.withProperty("tensorflux.kafka.pipelines.imputing.missing", "nan");
		Map<String, TensorfluxProperties.Pipeline> pipelines = TensorfluxProperties.of(environment).kafka().pipelines();
		assertThat(pipelines.get("usual").missing()).isEqualTo(TensorfluxProperties.MissingNumber.REFUSE);
		assertThat(pipelines.get("imputing").missing()).isEqualTo(TensorfluxProperties.MissingNumber.NAN);
	}

	@Test
	void aPipelineMayNameItsTransactionalIds() {
		MockEnvironment environment = new MockEnvironment()
			.withProperty("tensorflux.kafka.pipelines.risk.transaction-id-prefix", "team-a-");
		assertThat(TensorfluxProperties.of(environment).kafka().pipelines().get("risk").transactionIdPrefix())
			.isEqualTo("team-a-");
	}

}
