package com.example.payments;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.autoconfigure.web.servlet.WebMvcTest;
import org.springframework.context.annotation.Import;
import org.springframework.test.web.servlet.assertj.MockMvcTester;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

import static org.assertj.core.api.Assertions.assertThat;

@WebMvcTest
@Import({ FakeClientTests.Fakes.class, FakeSliceTests.RiskController.class })
class FakeSliceTests {

	@Test
	void aControllerReachesTheFake(@Autowired MockMvcTester web) {
		assertThat(web.get().uri("/risk")).hasBodyTextEqualTo("0.3");
	}

	@RestController
	record RiskController(Risks risks) {

		@GetMapping("/risk")
		String risk() {
			return this.risks.score(PaymentsTests.PAYMENT).probability().toPlainString();
		}

	}

}
