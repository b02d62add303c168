package io.tensorflux.acceptance;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import java.util.function.IntConsumer;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.micrometer.core.instrument.MeterRegistry;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TInt32;

import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.stereotype.Component;

import io.tensorflux.Examples;
import io.tensorflux.ModelRepository;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfFunction;
import io.tensorflux.TfInput;
import io.tensorflux.TfModel;
import io.tensorflux.kafka.spi.KafkaPipelines;
import io.tensorflux.reactive.TfClient;
import io.tensorflux.reactive.TfClients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** Pipelines against a real broker. {@code -Dkafka.records=200000} is the long form. */
class KafkaIT extends BrokerTest {

	@Test
	void scoresDeadLettersWaitsSwapsAndStops() throws Exception {
		broker.create(1, "risk.in", "risk.out", "risk.dead", "late.in", "late.out", "strict.in", "strict.out");
		Path repository = Files.createDirectory(scratch.resolve("repository"));
		Models.copy("two_in_two_out", repository.resolve("two/1"));
		byte[] example = Examples.encode(Tensors.of("a", Tensor.of(new float[] { 1, 1 }), "b", Tensor.scalar(1L)));
		send("risk.in", bytes("\n{\"a\":[1,2],\"b\":3}"), bytes("{\"a\":[1,2]}"), null, example);
		send("late.in", bytes(1));
		send("strict.in", bytes(1), bytes("oops"), bytes(3));
		try (App app = new App("reactive", Application.class,
				Stream
					.of(pipeline("risk", "two", "dead-letter=risk.dead"),
							pipeline("late", "m", "dead-letter=risk.dead"), pipeline("strict", "twice"),
							Stream.of("spring.kafka.bootstrap-servers=" + broker.address(),
									"tensorflux.repository.path=" + repository, "tensorflux.repository.quiet-period=0"))
					.flatMap(some -> some)
					.toArray(String[]::new))) {
			List<ConsumerRecord<byte[], byte[]>> answers = read("risk.out", 3);
			assertThat(answers).extracting(record -> text(record.value()))
				.containsExactly("{\"doubled\":6,\"sum\":6.0}", null, "{\"doubled\":2,\"sum\":3.0}");
			assertThat(List.of(text(answers.get(0).key()), header(answers.get(0), "mine"),
					header(answers.get(0), "tensorflux-model"), header(answers.get(0), "tensorflux-model-version")))
				.containsExactly("key", "kept", "two", "1");
			await().untilAsserted(() -> app.http.get("/actuator/health")
				.is(503, "retrying: There is no model 'm'", "stopped: The record strict.in-0@1 is bad"));
			assertThat(
					app.bean(MeterRegistry.class).get("tensorflux.kafka.lag").tag("pipeline", "strict").gauge().value())
				.isEqualTo(2);
			assertThat(read("strict.out", 1)).extracting(record -> text(record.value())).containsExactly("2");
			try (Admin admin = broker.admin()) {
				assertThat(admin.listConsumerGroupOffsets("strict")
					.partitionsToOffsetAndMetadata()
					.get()
					.get(new TopicPartition("strict.in", 0))
					.offset()).isOne();
			}
			Models.numbered(repository.resolve("m"), 1);
			read("late.out", 1);
			Models.numbered(repository.resolve("m"), 2);
			await().until(() -> app.bean(ModelRepository.class).model("m").versions().get(0).version() == 2);
			send("late.in", bytes(1));
			assertThat(read("late.out", 2))
				.extracting(record -> text(record.value()) + " from " + header(record, "tensorflux-model-version"))
				.containsExactly("1.0 from 1", "2.0 from 2");
			assertThat(read("risk.dead", 1)).singleElement().satisfies(dead -> {
				assertThat(text(dead.value())).isEqualTo("{\"a\":[1,2]}");
				assertThat(header(dead, "tensorflux-error")).contains("'b' is missing");
			});
			String scraped = app.http.get("/actuator/prometheus")
				.is(200, "tensorflux_kafka_records_total{pipeline=\"risk\"} 3.0",
						"tensorflux_kafka_dead_letters_total{pipeline=\"risk\"} 1.0")
				.text();
			assertThat(Pattern.compile("\\b(tensorflux|jvm|http)_(?!drift|shadow|rollout|request_log)\\w+")
				.matcher(Files.readString(Path.of("../../docs/grafana-dashboard.json")))
				.results()
				.map(MatchResult::group)).as("the dashboard's meters")
				.hasSizeGreaterThan(15)
				.allMatch(meter -> Pattern.compile("(?m)^" + meter + "[{ ]").matcher(scraped).find());
		}
	}

	@Test
	void aListenerOfTheApplicationsOwnUsesAClient() throws Exception {
		broker.create(1, "amounts", "answers");
		send("amounts", bytes(2.5));
		Path model = Models.times(scratch.resolve("own/1"), 2, "x");
		try (App app = new App("none", OwnListener.class, "spring.kafka.bootstrap-servers=" + broker.address(),
				"spring.kafka.consumer.auto-offset-reset=earliest", "tensorflux.models.pricing.location=" + model)) {
			assertThat(app.beans.getBeanNamesForType(KafkaPipelines.class)).isEmpty();
			assertThat(text(read("answers", 1).get(0).value())).isEqualTo("5.0");
		}
	}

	/** Both modes run side by side in the same servers, on one input. */
	@Test
	void nothingIsLostWhenAServerIsKilledAnotherJoinsAndTheBrokerRestarts() throws Exception {
		int total = Integer.getInteger("kafka.records", 20_000);
		broker.create(6, "numbers", "least.out", "exact.out");
		List<String> arguments = Stream
			.of(pipeline("least", "echo"), pipeline("exact", "echo", "exactly-once=true"),
					Stream.of("spring.kafka.bootstrap-servers=" + broker.address(),
							"tensorflux.models.echo.location=../../testdata/models/echo_i64",
							"spring.kafka.consumer.max-poll-records=20",
							"spring.kafka.consumer.properties.session.timeout.ms=6000",
							"spring.kafka.consumer.heartbeat-interval=1s",
							"spring.kafka.producer.properties.transaction.timeout.ms=8000"))
			.flatMap(some -> some)
			.map(setting -> "--" + setting.replaceFirst("from=.*", "from=numbers"))
			.toList();
		Callable<ServerJar> server = () -> new ServerJar(Path.of("../.."), scratch, Map.of(),
				List.of("-Xmx256m", "-XX:TieredStopAtLevel=1"), arguments);
		try (ServerJar first = server.call();
				ServerJar second = server.call();
				KafkaProducer<byte[], byte[]> producer = broker.producer();
				Tally least = new Tally("least.out");
				Tally exact = new Tally("exact.out")) {
			first.listening();
			second.listening();
			BiConsumer<Integer, Integer> send = (from, to) -> IntStream.range(from, to)
				.forEach(i -> producer.send(new ProducerRecord<>("numbers", bytes(i % Tally.KEYS), bytes(i))));
			// Both pipelines are idle before each wave, so that its fault finds both at
			// work.
			IntConsumer drained = count -> List.of(least, exact).forEach(tally -> tally.reach(count));
			await().atMost(Duration.ofMinutes(1)).until(() -> members("exact") == 2 && members("least") == 2);
			send.accept(0, Tally.KEYS);
			drained.accept(Tally.KEYS);
			send.accept(Tally.KEYS, total / 2);
			least.reach(total / 10);
			first.close();
			try (ServerJar added = server.call().listening()) {
				drained.accept(total / 2);
				send.accept(total / 2, total);
				least.reach(total / 2 + total / 10);
				broker.restart();
				drained.accept(total);
				await().atMost(Duration.ofMinutes(1))
					.untilAsserted(() -> new Http(added.port).get("/actuator/health").is(200, "\"exact\":\"running\""));
				exact.poll();
			}
			assertThat(exact.repeats).isZero();
			System.out.println(
					total + " records; repeated at least once: " + least.repeats + ", exactly once: " + exact.repeats);
		}
	}

	private static int members(String group) throws Exception {
		try (Admin admin = broker.admin()) {
			return admin.describeConsumerGroups(List.of(group))
				.all()
				.thenApply(all -> (int) all.get(group)
					.members()
					.stream()
					.filter(member -> !member.assignment().topicPartitions().isEmpty())
					.count())
				.toCompletionStage()
				.exceptionally(notYet -> 0)
				.toCompletableFuture()
				.get();
		}
	}

	/** Reads answers, each of which must be its key's next number or one seen before. */
	private static final class Tally implements AutoCloseable {

		static final int KEYS = 100;

		final KafkaConsumer<byte[], byte[]> reader;

		final int[] next = IntStream.range(0, KEYS).toArray();

		int distinct;

		int repeats;

		Tally(String topic) {
			this.reader = broker.reader(topic);
		}

		void reach(int count) {
			await().atMost(Duration.ofMinutes(5))
				.pollInterval(Duration.ofMillis(1))
				.pollInSameThread()
				.until(() -> poll() >= count);
		}

		int poll() {
			for (ConsumerRecord<byte[], byte[]> record : this.reader.poll(Duration.ofMillis(300))) {
				int key = Integer.parseInt(text(record.key()));
				int value = Integer.parseInt(text(record.value()));
				assertThat(value % KEYS).isEqualTo(key);
				assertThat(value).isLessThanOrEqualTo(this.next[key]);
				this.repeats += (value < this.next[key]) ? 1 : 0;
				this.distinct += (value == this.next[key]) ? 1 : 0;
				this.next[key] += (value == this.next[key]) ? KEYS : 0;
			}
			return this.distinct;
		}

		@Override
		public void close() {
			this.reader.close();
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
