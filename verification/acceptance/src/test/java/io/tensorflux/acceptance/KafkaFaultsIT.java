package io.tensorflux.acceptance;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.micrometer.core.instrument.MeterRegistry;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** Topics that are missing, forbidden or choosy, in both modes of delivery. */
class KafkaFaultsIT extends BrokerTest {

	private static App start(String name, boolean exactlyOnce, String... more) {
		return new App("reactive", KafkaIT.Application.class,
				Stream
					.concat(pipeline(name, "twice", "dead-letter=" + name + ".dead", "exactly-once=" + exactlyOnce),
							Stream.concat(Stream.of("spring.kafka.bootstrap-servers=" + broker.address()),
									Stream.of(more)))
					.toArray(String[]::new));
	}

	private static void awaitHealth(App app, String... parts) {
		await().atMost(Duration.ofMinutes(1)).untilAsserted(() -> app.http.get("/actuator/health").is(200, parts));
	}

	private static List<String> values(String topic, int count) {
		return read(topic, count).stream().map(record -> text(record.value())).toList();
	}

	private static void create(String topic, String setting, String value) throws Exception {
		try (Admin admin = broker.admin()) {
			admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1).configs(Map.of(setting, value)))).all().get();
		}
	}

	private static Set<String> topics() throws Exception {
		try (Admin admin = broker.admin()) {
			return admin.listTopics().names().get();
		}
	}

	private static double retries(App app) {
		return app.bean(MeterRegistry.class).get("tensorflux.kafka.retries").functionCounter().count();
	}

	private static KafkaProducer<byte[], byte[]> transactionalProducer(String id) {
		KafkaProducer<byte[], byte[]> producer = new KafkaProducer<>(Map.<String, Object>of("bootstrap.servers",
				broker.address(), "transactional.id", id, "transaction.timeout.ms", 300_000), new ByteArraySerializer(),
				new ByteArraySerializer());
		producer.initTransactions();
		return producer;
	}

	/** Denies one use of a resource until the result is closed. */
	private static AutoCloseable deny(ResourceType type, String name, AclOperation use) throws Exception {
		ResourcePattern resource = new ResourcePattern(type, name, PatternType.LITERAL);
		AclBinding denial = new AclBinding(resource,
				new AccessControlEntry("User:*", "*", use, AclPermissionType.DENY));
		try (Admin admin = broker.admin()) {
			admin
				.createAcls(List.of(denial,
						new AclBinding(resource,
								new AccessControlEntry("User:*", "*", AclOperation.ALL, AclPermissionType.ALLOW))))
				.all()
				.get();
		}
		return () -> {
			try (Admin admin = broker.admin()) {
				admin.deleteAcls(List.of(denial.toFilter())).all().get();
			}
		};
	}

	@ParameterizedTest
	@ValueSource(booleans = { false, true })
	void waitsForEachMissingTopicCreatesNoneAndAnswersOnce(boolean exactlyOnce) throws Exception {
		String name = "missing-" + exactlyOnce;
		try (App app = start(name, exactlyOnce)) {
			awaitHealth(app, "DEGRADED", "paused: The input topic '" + name + ".in' does not exist");
			broker.create(1, name + ".in");
			send(name + ".in", bytes(1), bytes("oops"), bytes(3), bytes(4));
			awaitHealth(app, "paused: The output topic '" + name + ".out' does not exist");
			broker.create(1, name + ".out");
			awaitHealth(app, "paused: The dead-letter topic '" + name + ".dead' does not exist");
			assertThat(topics()).doesNotContain(name + ".dead");
			assertThat(values(name + ".out", 1)).containsExactly("2");

			broker.create(1, name + ".dead");
			assertThat(values(name + ".out", 3)).containsExactly("2", "6", "8");
			assertThat(values(name + ".dead", 1)).containsExactly("oops");
			awaitHealth(app, "\"" + name + "\":\"running\"");
		}
	}

	@Test
	void waitsWhileAnythingIsForbidden() throws Exception {
		broker.create(1, "denied.in", "denied.out", "denied.dead");
		send("denied.in", bytes(1), bytes("oops"), bytes(3));
		AutoCloseable reading = deny(ResourceType.TOPIC, "denied.in", AclOperation.READ);
		AutoCloseable joining = deny(ResourceType.GROUP, "denied", AclOperation.READ);
		AutoCloseable writing = deny(ResourceType.TOPIC, "denied.dead", AclOperation.WRITE);
		try (App app = start("denied", false)) {
			awaitHealth(app, "paused: The input topic 'denied.in' may not be read");
			reading.close();
			awaitHealth(app, "paused: The consumer is not authorised");
			joining.close();
			awaitHealth(app, "paused: The dead-letter topic 'denied.dead' may not be written");
			writing.close();
			assertThat(values("denied.out", 2)).containsExactly("2", "6");
		}
	}

	@ParameterizedTest
	@ValueSource(booleans = { false, true })
	void aRecordTooLargeForTheDeadLetterTopicIsSetAsideByItsPlace(boolean exactlyOnce) throws Exception {
		String name = "large-" + exactlyOnce;
		broker.create(1, name + ".in", name + ".out");
		create(name + ".dead", "max.message.bytes", "1000");
		// The first is over the topic's limit, and the second over the producer's as
		// well.
		send(name + ".in", bytes("a"), bytes("x".repeat(5000)), bytes(1), bytes("x".repeat((1 << 20) - 200)),
				bytes("b"), bytes("c"), bytes(2));
		try (App app = start(name, exactlyOnce)) {
			assertThat(values(name + ".out", 2)).containsExactly("2", "4");
			List<ConsumerRecord<byte[], byte[]>> dead = read(name + ".dead", 5);
			assertThat(dead).extracting(
					record -> header(record, "tensorflux-source").substring(name.length()) + "=" + text(record.value()))
				.containsExactly(".in-0@0=a", ".in-0@1=", ".in-0@3=", ".in-0@4=b", ".in-0@5=c");
			assertThat(header(dead.get(1), "tensorflux-omitted-bytes")).isEqualTo("5000");
			awaitHealth(app, "\"" + name + "\":\"running\"");
		}
	}

	/**
	 * A compacted topic refuses each batch that has a record without a key. Small batches
	 * make many that could overtake it.
	 */
	@ParameterizedTest
	@ValueSource(booleans = { false, true })
	void anInvalidRecordInMidBatchIsSetAsideAndItsNeighboursKeepTheirOrder(boolean exactlyOnce) throws Exception {
		String name = "invalid-" + exactlyOnce;
		broker.create(1, name + ".in", name + ".dead");
		create(name + ".out", "cleanup.policy", "compact");
		Set<Integer> keyless = Set.of(3, 4, 250, 499);
		try (KafkaProducer<byte[], byte[]> producer = broker.producer()) {
			IntStream.range(0, 500)
				.forEach(i -> producer
					.send(new ProducerRecord<>(name + ".in", keyless.contains(i) ? null : bytes("key"), bytes(i))));
		}
		try (App app = start(name, exactlyOnce, "spring.kafka.producer.batch-size=2KB")) {
			assertThat(values(name + ".out", 496)).isEqualTo(IntStream.range(0, 500)
				.filter(i -> !keyless.contains(i))
				.mapToObj(i -> Integer.toString(2 * i))
				.toList());
			assertThat(values(name + ".dead", 4)).containsExactly("3", "4", "250", "499");
			assertThat(header(read(name + ".dead", 1).get(0), "tensorflux-error")).contains("rejects it", "key");
			assertThat(retries(app)).isZero();
		}
	}

	@ParameterizedTest
	@ValueSource(booleans = { false, true })
	void abortedRecordsAreScoredOnlyIfTheUserAsks(boolean asks) throws Exception {
		String name = "aborted-" + asks;
		broker.create(1, name + ".in", name + ".out", name + ".dead");
		try (KafkaProducer<byte[], byte[]> producer = transactionalProducer(name)) {
			producer.beginTransaction();
			producer.send(new ProducerRecord<>(name + ".in", bytes(1))).get();
			producer.abortTransaction();
		}
		send(name + ".in", bytes(2));
		try (App app = start(name, false,
				asks ? new String[] { "spring.kafka.consumer.isolation-level=read_uncommitted" } : new String[0])) {
			assertThat(values(name + ".out", asks ? 2 : 1)).isEqualTo(asks ? List.of("2", "4") : List.of("4"));
			awaitHealth(app, "\"" + name + "\":\"running\"");
		}
	}

	/**
	 * An answer that waited for ever could arrive after those of a process that has taken
	 * the partition over.
	 */
	@Test
	void anAnswerThatTheBrokerDoesNotTakeIsGivenUpBeforeTheGroupDropsItsConsumer() throws Exception {
		broker.create(1, "held.in", "held.out", "held.dead");
		try (App app = start("held", false, "spring.kafka.consumer.properties.session.timeout.ms=6000",
				"spring.kafka.consumer.heartbeat-interval=1s",
				"spring.kafka.producer.properties.interceptor.classes=" + KillsBroker.class.getName())) {
			send("held.in", bytes(1), bytes(2), bytes(3));
			await().atMost(Duration.ofMinutes(1)).until(() -> retries(app) > 0);
			broker.restart();
			send("held.in", bytes(4));
			assertThat(values("held.out", 4)).containsExactly("2", "4", "6", "8");
		}
	}

	/** Kafka's consumer waits for such offsets in silence, however long it takes. */
	@Test
	void saysSoWhileAnOpenTransactionHoldsItsOffsets() throws Exception {
		broker.create(1, "open.in", "open.out");
		send("open.in", bytes(1));
		try (KafkaProducer<byte[], byte[]> other = transactionalProducer("open")) {
			holdOffsets(other, "open");
			try (App app = start("open", true)) {
				awaitHealth(app, "DEGRADED", "a transaction that holds them is still open");
				other.abortTransaction();
				assertThat(values("open.out", 1)).containsExactly("2");

				// It asks for the offsets after each fault too, such as a missing topic.
				holdOffsets(other, "open");
				double earlier = retries(app);
				send("open.in", bytes("oops"), bytes(3));
				await().atMost(Duration.ofMinutes(1)).until(() -> retries(app) > earlier);
				broker.create(1, "open.dead");
				awaitHealth(app, "DEGRADED", "a transaction that holds them is still open");
				other.abortTransaction();
				assertThat(values("open.out", 2)).containsExactly("2", "6");
				awaitHealth(app, "\"open\":\"running\"");
			}
		}
	}

	private static void holdOffsets(KafkaProducer<byte[], byte[]> producer, String group) {
		try (KafkaConsumer<byte[], byte[]> member = new KafkaConsumer<>(
				Map.<String, Object>of("bootstrap.servers", broker.address(), "group.id", group),
				new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
			producer.beginTransaction();
			producer.sendOffsetsToTransaction(Map.of(new TopicPartition(group + ".in", 0), new OffsetAndMetadata(100)),
					member.groupMetadata());
		}
	}

	/** Kills the broker as the first answer is about to leave. */
	public static class KillsBroker implements ProducerInterceptor<byte[], byte[]> {

		private static final AtomicBoolean DONE = new AtomicBoolean();

		@Override
		public ProducerRecord<byte[], byte[]> onSend(ProducerRecord<byte[], byte[]> record) {
			if (!DONE.getAndSet(true)) {
				broker.kill();
			}
			return record;
		}

		@Override
		public void configure(Map<String, ?> settings) {
		}

		@Override
		public void close() {
		}

	}

}
