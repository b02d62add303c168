package io.tensorflux.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.test.web.reactive.server.WebTestClient;
import org.springframework.util.FileSystemUtils;

import io.tensorflux.ModelRepository;

class ReadinessTests {

	@Test
	void isNotReadyUntilAModelIsServed(@TempDir Path repository) throws IOException {
		Files.writeString(Files.createDirectories(repository.resolve("m/1")).resolve("saved_model.pb"), "broken");
		try (ConfigurableApplicationContext server = TensorfluxServer.start("--server.address=127.0.0.1",
				"--server.port=0", "--spring.grpc.server.port=0", "--spring.grpc.server.address=127.0.0.1",
				"--tensorflux.repository.path=" + repository, "--tensorflux.repository.quiet-period=0",
				"--tensorflux.repository.poll-interval=0")) {
			WebTestClient client = WebTestClient.bindToServer()
				.baseUrl("http://127.0.0.1:" + server.getEnvironment().getProperty("local.server.port"))
				.responseTimeout(Duration.ofSeconds(30))
				.build();
			client.get().uri("/actuator/health/readiness").exchange().expectStatus().isEqualTo(503);
			client.get().uri("/v2/health/ready").exchange().expectStatus().isBadRequest();
			client.get().uri("/actuator/health/liveness").exchange().expectStatus().isOk();
			client.get()
				.uri("/actuator/health/tensorflow")
				.exchange()
				.expectBody()
				.jsonPath("status")
				.isEqualTo("DEGRADED");

			FileSystemUtils.copyRecursively(Path.of("../testdata/models/echo_f32/1"), repository.resolve("m/2"));
			server.getBean(ModelRepository.class).reload("m");
			client.get().uri("/actuator/health/readiness").exchange().expectStatus().isOk();
			client.get().uri("/v2/health/ready").exchange().expectStatus().isOk();
			server.getBean(ModelRepository.class).unload("m");
			client.get().uri("/v2/health/ready").exchange().expectStatus().isOk();
		}
	}

}
