package io.tensorflux.acceptance;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.protobuf.services.HealthStatusManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TInt32;

import org.springframework.boot.grpc.server.health.GrpcServerHealth;
import org.springframework.boot.web.server.context.WebServerApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.stereotype.Component;

import io.tensorflux.TfFunction;
import io.tensorflux.TfInput;
import io.tensorflux.TfModel;
import io.tensorflux.kafka.BrokerTest;
import io.tensorflux.kafka.spi.KafkaPipelines;
import io.tensorflux.reactive.TfClient;
import io.tensorflux.reactive.TfClients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** Pipelines as the auto-configuration makes them from properties. */
class KafkaWiringTests extends BrokerTest {

	@TempDir
	Path scratch;

	private static App start(String stack, Stream<String> properties) {
		return new App(stack, Application.class,
				Stream.concat(properties, Stream.of("spring.kafka.bootstrap-servers=" + broker.address()))
					.toArray(String[]::new));
	}

	@Test
	void pipelinesShowInHealthAndInTheDashboardsMeters() throws Exception {
		broker.create(1, "risk.in", "risk.out", "risk.dead", "strict.in", "strict.out");
		sendAborted("risk.in", bytes(1));
		send("risk.in", bytes(2), bytes("oops"));
		try (App app = start("reactive",
				Stream
					.of(pipeline("risk", "twice", "dead-letter=risk.dead"), pipeline("strict", "m"),
							Stream.of("tensorflux.grpc.enabled=true", "spring.grpc.server.port=0",
									"tensorflux.models.m.location="
											+ Models.times(this.scratch.resolve("m/1"), 2, "x")))
					.flatMap(some -> some))) {
			assertThat(values("risk.out", 1)).as("aborted records are skipped").containsExactly("4");
			await().untilAsserted(
					() -> app.http.get("/actuator/health").is(200, "tensorflowPipelines", "\"risk\":\"running\""));
			send("strict.in", bytes(1), bytes("oops"));
			await().untilAsserted(
					() -> app.http.get("/actuator/health").is(503, "stopped: The record strict.in-0@1 is bad"));
			app.bean(GrpcServerHealth.class).update(app.bean(HealthStatusManager.class));
			try (GrpcClient grpc = new GrpcClient(app, "")) {
				assertThat(grpc.health("")).isEqualTo(ServingStatus.SERVING);
			}
			assertThat(app.bean(KafkaPipelines.class).getPhase()).as("it stops while the servers drain")
				.isEqualTo(WebServerApplicationContext.GRACEFUL_SHUTDOWN_PHASE);
			await().untilAsserted(() -> app.http.get("/actuator/prometheus")
				.is(200, "tensorflux_kafka_records_total{pipeline=\"risk\"} 1.0",
						"tensorflux_kafka_dead_letters_total{pipeline=\"risk\"} 1.0"));
			String scraped = app.http.get("/actuator/prometheus").text();
			assertThat(Pattern.compile("\\b(tensorflux|jvm|http)_(?!drift|shadow|rollout|request_log)\\w+")
				.matcher(Files.readString(Path.of("../../docs/grafana-dashboard.json")))
				.results()
				.map(MatchResult::group)).as("the dashboard's meters")
				.hasSizeGreaterThan(15)
				.allMatch(meter -> Pattern.compile("(?m)^" + meter + "[{ ]").matcher(scraped).find());
		}
	}

	@Test
	void abortedRecordsAreScoredIfTheUserAsks() throws Exception {
		broker.create(1, "aborted.in", "aborted.out");
		sendAborted("aborted.in", bytes(1));
		send("aborted.in", bytes(2));
		try (App app = start("none", Stream.concat(pipeline("aborted", "twice"),
				Stream.of("spring.kafka.consumer.isolation-level=read_uncommitted")))) {
			assertThat(values("aborted.out", 2)).containsExactly("2", "4");
			assertThat(app.bean(KafkaPipelines.class).check().details()).containsEntry("aborted", "running");
		}
	}

	@Test
	void aListenerOfTheApplicationsOwnUsesAClient() throws Exception {
		broker.create(1, "amounts", "answers");
		send("amounts", bytes(2.5));
		Path model = Models.times(this.scratch.resolve("own/1"), 2, "x");
		try (App app = new App("none", OwnListener.class, "spring.kafka.bootstrap-servers=" + broker.address(),
				"spring.kafka.consumer.auto-offset-reset=earliest", "tensorflux.models.pricing.location=" + model)) {
			assertThat(app.beans.getBeanNamesForType(KafkaPipelines.class)).isEmpty();
			assertThat(text(read("answers", 1).get(0).value())).isEqualTo("5.0");
		}
	}

	static class Application {

		@TfFunction
		Operand<TInt32> twice(Ops tf, @TfInput(shape = -1) Operand<TInt32> x) {
			return tf.math.add(x, x);
		}

	}

	@Import(PriceListener.class)
	static class OwnListener {

		@Bean
		Pricing client(TfModel pricing) {
			return TfClients.create(Pricing.class, pricing);
		}

	}

	@TfClient("pricing")
	interface Pricing {

		List<Float> price(List<Float> amounts);

	}

	@Component
	record PriceListener(Pricing model, KafkaTemplate<String, String> kafka) {

		@KafkaListener(topics = "amounts", groupId = "pricing", batch = "true")
		void score(List<String> amounts) {
			for (Float price : this.model.price(amounts.stream().map(Float::valueOf).toList())) {
				this.kafka.send("answers", price.toString());
			}
			this.kafka.flush();
		}

	}

}
