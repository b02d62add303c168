package io.tensorflux.server;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import io.tensorflux.kafka.BrokerTest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** Pipelines in servers that fail. {@code -Dkafka.records=200000} is the long form. */
@Tag("slow")
class KafkaRecoveryIT extends BrokerTest {

	@TempDir
	Path scratch;

	/** Both modes run side by side in the same servers, on one input. */
	@Test
	void nothingIsLostWhenAServerIsKilledAnotherJoinsAndTheBrokerRestarts() throws Exception {
		int total = Integer.getInteger("kafka.records", 20_000);
		broker.create(6, "numbers", "least.out", "exact.out");
		List<String> arguments = Stream
			.of(pipeline("least", "echo"), pipeline("exact", "echo", "exactly-once=true"),
					Stream.of("spring.kafka.bootstrap-servers=" + broker.address(),
							"tensorflux.models.echo.location=../testdata/models/echo_i64",
							"tensorflux.repository.remember-live=false", "spring.kafka.consumer.max-poll-records=20",
							"spring.kafka.consumer.properties.session.timeout.ms=6000",
							"spring.kafka.consumer.heartbeat-interval=1s",
							"spring.kafka.producer.properties.transaction.timeout.ms=8000"))
			.flatMap(some -> some)
			.map(setting -> "--" + setting.replaceFirst("from=.*", "from=numbers"))
			.toList();
		Callable<ServerJar> server = () -> new ServerJar(Path.of(".."), this.scratch, Map.of(),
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
					.untilAsserted(
							() -> new HttpCaller(added.port).get("/actuator/health").is(200, "\"exact\":\"running\""));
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

}
