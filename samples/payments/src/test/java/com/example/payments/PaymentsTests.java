package com.example.payments;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Collections;
import java.util.UUID;

import com.jayway.jsonpath.JsonPath;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT, properties = "server.address=127.0.0.1")
class PaymentsTests {

	static final Payment PAYMENT = new Payment(UUID.randomUUID(), new Payment.Money(1250, "EUR"), Payment.Country.DE,
			new Payment.Card("A. Holder", 30), Collections.nCopies(16, 0.5), true);

	@LocalServerPort
	int port;

	@Test
	void theClientAnswersAsHttpDoes(@Autowired Risks risks) throws Exception {
		Risks.Risk risk = risks.score(PAYMENT);
		String row = "{\"amount\": 12.5, \"country\": \"DE\", \"card_age_days\": 30, \"online\": true, \"history\": "
				+ PAYMENT.history() + "}";
		assertThat(risk.id()).isEqualTo(PAYMENT.id());
		String reply = send("/v1/models/payment_risk:predict", "{\"instances\": [" + row + "]}");
		assertThat(JsonPath.<Number>read(reply, "predictions[0].probability").doubleValue())
			.isCloseTo(risk.probability().doubleValue(), within(1e-6));
		assertThat(send("/v1/models/payment_risk:stream", row + "\n")).contains("probability");
		assertThat(send("/actuator/metrics/tensorflux.calls", null)).contains("payment_risk");
	}

	@Test
	void theModelCanBeLookedAt() throws Exception {
		assertThat(send("/actuator/health", null)).contains("\"tensorflow\":{", "payment_risk");
		assertThat(send("/actuator/tensorflow/models/payment_risk/graph?format=svg", null)).startsWith("<svg");
		assertThat(send("/v1/models/payment_risk/metadata", null)).contains("card_age_days");
		assertThat(send("/v2/models/payment_risk/config", null)).contains("card_age_days");
	}

	private String send(String path, String body) throws Exception {
		HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + this.port + path))
			.version(HttpClient.Version.HTTP_1_1);
		HttpResponse<String> reply = HttpClient.newHttpClient()
			.send(((body != null) ? request.POST(HttpRequest.BodyPublishers.ofString(body)) : request).build(),
					HttpResponse.BodyHandlers.ofString());
		assertThat(reply.statusCode()).as(reply.body()).isEqualTo(200);
		return reply.body();
	}

}
