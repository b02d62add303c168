package com.example.payments;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.autoconfigure.web.reactive.WebFluxTest;
import org.springframework.context.annotation.Import;
import org.springframework.test.web.reactive.server.WebTestClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

@WebFluxTest
@Import({ FakeClientTests.Fakes.class, FakeSliceTests.RiskController.class })
class FakeSliceTests {

	@Test
	void aControllerReachesTheFake(@Autowired WebTestClient web) {
		web.get().uri("/risk").exchange().expectBody(String.class).isEqualTo("0.3");
	}

	@RestController
	record RiskController(Risks risks) {

		@GetMapping("/risk")
		Mono<String> risk() {
			return Mono.fromSupplier(() -> this.risks.score(PaymentsTests.PAYMENT).probability().toPlainString())
				.subscribeOn(Schedulers.boundedElastic());
		}

	}

}
