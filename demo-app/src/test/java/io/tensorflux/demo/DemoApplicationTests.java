package io.tensorflux.demo;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.test.web.reactive.server.WebTestClient;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.ModelRepository;

import static org.assertj.core.api.Assertions.assertThat;

@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT, properties = "demo.exports=target/exports")
class DemoApplicationTests {

	private final WebTestClient client;

	DemoApplicationTests(@LocalServerPort int port) {
		this.client = WebTestClient.bindToServer()
			.baseUrl("http://127.0.0.1:" + port)
			.responseTimeout(Duration.ofMinutes(2))
			.build();
	}

	@Test
	void scoresTheTestImages() {
		Evaluation.Report report = this.client.get()
			.uri("/accuracy")
			.exchange()
			.expectBody(Evaluation.Report.class)
			.returnResult()
			.getResponseBody();
		assertThat(report.images()).isEqualTo(1000);
		assertThat(report.accuracy()).isBetween(0.85, 0.88);
	}

	@Test
	void servesWhatItTrained(@Autowired Evaluation evaluation, @Autowired ModelRepository repository) {
		assertThat(evaluation.run(repository.model(Training.MODEL).function()).block().accuracy())
			.isGreaterThanOrEqualTo(0.8);
		this.client.post()
			.uri("/v1/models/fashion_trained:predict")
			.bodyValue(Map.of("instances", new float[1][784]))
			.exchange()
			.expectStatus()
			.isOk();
	}

	@Test
	void theClientRecognisesTheBoot(@Autowired FashionModel model) {
		float[] pixels = JsonMapper.shared()
			.convertValue(JsonMapper.shared().readTree(Path.of("boot.json")).at("/instances/0"), float[].class);
		assertThat(model.scores(pixels)[9]).isGreaterThan(0.9f);
	}

	@Test
	void answersTheRequestInTheReadme() throws IOException {
		assertThat(Files.readString(Path.of("../README.md")))
			.contains("curl -d @demo-app/boot.json localhost:8080/v1/models/fashion_mlp:predict");
		this.client.post()
			.uri("/v1/models/fashion_mlp:predict")
			.bodyValue(Files.readAllBytes(Path.of("boot.json")))
			.exchange()
			.expectBody()
			.jsonPath("predictions[0][9]")
			.value(Double.class, boot -> assertThat(boot).isGreaterThan(0.5));
	}

}
