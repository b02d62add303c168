package com.example.payments;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.TestConfiguration;
import org.springframework.context.annotation.Bean;

import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.test.FakeModel;

import static org.assertj.core.api.Assertions.assertThat;

@SpringBootTest(properties = "tensorflux.models.payment_risk.location=absent")
class FakeClientTests {

	@Test
	void theSignatureComesFromTheRecords(@Autowired Risks risks) {
		assertThat(risks.score(PaymentsTests.PAYMENT).probability()).isEqualByComparingTo("0.3");
	}

	@TestConfiguration
	static class Fakes {

		@Bean
		FakeModel fake() {
			return FakeModel.ofClient(Risks.class, row -> Tensors.of("probability",
					Tensor.of(new double[] { row.get("card.ageDays").toInt() / 100.0 }), "flagged", row.get("online")));
		}

	}

}
