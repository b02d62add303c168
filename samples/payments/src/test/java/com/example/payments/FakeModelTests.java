package com.example.payments;

import java.math.BigDecimal;
import java.nio.file.Path;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.TestConfiguration;
import org.springframework.context.annotation.Bean;

import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.test.FakeModel;
import io.tensorflux.test.TfTest;

import static org.assertj.core.api.Assertions.assertThat;

@TfTest(properties = "tensorflux.models.payment_risk.location=absent")
class FakeModelTests {

	@Test
	void theClientIsCheckedAgainstTheSavedSignature(@Autowired Risks risks) {
		assertThat(risks.score(PaymentsTests.PAYMENT))
			.isEqualTo(new Risks.Risk(PaymentsTests.PAYMENT.id(), new BigDecimal("0.125"), true));
	}

	@TestConfiguration
	static class Fakes {

		@Bean
		FakeModel risks() {
			return FakeModel.ofSavedModel("payment_risk", Path.of("models/payment_risk.tar.gz"),
					row -> Tensors.of("probability", Tensor.of(new float[] { row.get("amount").toFloat() / 100 }),
							"flagged", row.get("online")));
		}

	}

}
