package com.example.payments;

import java.math.BigDecimal;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.context.bean.override.mockito.MockitoBean;

import io.tensorflux.ModelRepository;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.BDDMockito.given;

@SpringBootTest(properties = "tensorflux.models.payment_risk.location=absent")
class MockedClientTests {

	@MockitoBean
	Risks risks;

	@Test
	void theModelNeedNotExist(@Autowired ModelRepository models, @Autowired Risks injected) {
		given(this.risks.score(PaymentsTests.PAYMENT)).willReturn(new Risks.Risk(null, BigDecimal.ONE, true));
		assertThat(injected.score(PaymentsTests.PAYMENT).flagged()).isTrue();
		assertThat(models.models()).isEmpty();
	}

}
