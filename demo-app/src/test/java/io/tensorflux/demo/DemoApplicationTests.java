package io.tensorflux.demo;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.DoublePredicate;
import java.util.stream.IntStream;

import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.http.HttpStatus;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.web.reactive.server.StatusAssertions;
import org.springframework.test.web.reactive.server.WebTestClient;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
		properties = { "demo.picture-interval=2ms", "demo.training-pause=5ms",
				"tensorflux.repository.poll-interval=50ms", "tensorflux.repository.quiet-period=0s" })
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class DemoApplicationTests {

	private static final String MODEL = "/actuator/tensorflow/models/fashion_mlp";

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

	/** It runs last, because it replaces the version that the others call. */
	@Test
	@Order(Integer.MAX_VALUE)
	@DirtiesContext
	void rejectsABadVersionAndPromotesAGoodOne(@Autowired Rollouts rollouts, @Autowired PictureStream stream,
			@Autowired FashionModel model) {
		post("/train?wrongLabels=true").isOk();
		post("/train").isEqualTo(HttpStatus.CONFLICT);
		await().atMost(Duration.ofMinutes(1)).until(() -> rollouts.steps().size() == 2);
		post("/train").isOk();
		await().atMost(Duration.ofMinutes(1)).until(() -> stream.state().tallies().size() == 2);
		post("/stream/stop").isOk();
		assertThat(rollouts.steps()).extracting(step -> step.version() + " " + step.step())
			.containsExactly("2 SHADOWING", "2 REJECTED", "3 SHADOWING", "3 PROMOTED");
		assertThat(stream.state().tallies()).extracting(PictureStream.Tally::version).containsExactly(1L, 3L);

		// One picture, sent over and over to a new version, must not become its baseline.
		float[] pixels = FashionImages.test().picture(0, 0).pixels();
		IntStream.range(0, 1000).forEach(click -> model.scores(pixels));
		awaitDrift(score -> score > 0.25);
		post("/stream/start").isOk();
		awaitDrift(score -> score < 0.25);

		post("/stream/fog?amount=0.3").isOk();
		awaitDrift(score -> score > 0.25);
		post("/stream/stop").isOk();
		assertThat(stream.state().tallies()).extracting(tally -> tally.version() + " " + tally.fog())
			.containsExactly("1 0.0", "3 0.0", "3 0.3");
		assertThat(get(MODEL + "/rollout?format=svg")).contains("Score of Sandal", ">Ankle boot<")
			.doesNotContain("output_0")
			.doesNotContainPattern("\\dE-?\\d");
	}

	/** Waits until the highest score of version 3 is as wanted. */
	private void awaitDrift(DoublePredicate wanted) {
		await().atMost(Duration.ofMinutes(1))
			.until(() -> JsonMapper.shared()
				.readTree(get(MODEL + "/drift"))
				.get("functions")
				.valueStream()
				.filter(report -> report.get("version").asLong() == 3)
				.flatMap(report -> report.findValues("psi").stream())
				.mapToDouble(JsonNode::asDouble)
				.max()
				.stream()
				.anyMatch(wanted));
	}

	private String get(String path) {
		return this.client.get().uri(path).exchange().expectBody(String.class).returnResult().getResponseBody();
	}

	private StatusAssertions post(String path) {
		return this.client.post().uri(path).exchange().expectStatus();
	}

	@Test
	void theClientRecognisesTheBoot(@Autowired FashionModel model) {
		float[] pixels = JsonMapper.shared()
			.convertValue(JsonMapper.shared().readTree(Path.of("boot.json")).at("/instances/0"), float[].class);
		assertThat(model.scores(pixels)[9]).isGreaterThan(0.9f);
	}

	@Test
	void theActuatorDrawsAReplyOfExplain() {
		String reply = this.client.post()
			.uri("/v1/models/fraud:explain")
			.bodyValue("""
					{"instances": [{"amount": 120, "channel": "web", "merchant_code": 7995}],
					 "baseline": {"amount": 20, "channel": "pos", "merchant_code": 5411}}""")
			.exchange()
			.expectBody(String.class)
			.returnResult()
			.getResponseBody();
		this.client.get()
			.uri("/actuator/tensorflow/models/fraud/waterfall?explanation={reply}", reply)
			.exchange()
			.expectHeader()
			.contentType("image/svg+xml")
			.expectBody(String.class)
			.value(svg -> assertThat(svg).contains(">channel<", ">-0.0538<"));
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
