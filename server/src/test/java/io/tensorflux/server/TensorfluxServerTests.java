package io.tensorflux.server;

import java.time.Duration;
import java.util.List;

import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.Test;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.test.web.reactive.server.WebTestClient;
import org.springframework.web.server.WebFilter;

import static org.assertj.core.api.Assertions.assertThat;

@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
		properties = { "server.address=127.0.0.1", "spring.grpc.server.port=0",
				"tensorflux.repository.path=../testdata/models", "tensorflux.repository.remember-live=false" })
class TensorfluxServerTests {

	@Test
	void asksTheProtocolsFirst(@Qualifier("webHandler") Object dispatcher,
			@Qualifier("tfServingMapping") Object mapping) {
		assertThat(dispatcher).extracting("handlerMappings", InstanceOfAssertFactories.LIST).first().isSameAs(mapping);
	}

	@Test
	void keepsItsOwnEventLoopsAwake(@Autowired List<WebFilter> filters) {
		assertThat(filters).hasAtLeastOneElementOfType(AwakeLoopFilter.class);
	}

	@Test
	void isReadyWithItsModelsLoaded(@LocalServerPort int port) {
		WebTestClient client = WebTestClient.bindToServer()
			.baseUrl("http://127.0.0.1:" + port)
			.responseTimeout(Duration.ofSeconds(30))
			.build();
		client.get().uri("/actuator/health/readiness").exchange().expectStatus().isOk();
		client.post()
			.uri("/v1/models/scalar_in:predict")
			.bodyValue("{\"inputs\": 2.5}")
			.exchange()
			.expectBody()
			.json("{\"outputs\": 3.5}");
		client.post()
			.uri("/v1/models/scalar_in:predict")
			.bodyValue(new byte[(64 << 20) + 1])
			.exchange()
			.expectStatus()
			.isEqualTo(413);
	}

}
