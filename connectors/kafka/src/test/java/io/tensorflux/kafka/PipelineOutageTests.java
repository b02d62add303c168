package io.tensorflux.kafka;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

import org.apache.kafka.clients.admin.Admin;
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
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** Faults whose end a pipeline notices only after Kafka's long timeouts. */
@Tag("slow")
class PipelineOutageTests extends BrokerTest {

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

	@Test
	void waitsWhileAnythingIsForbidden() throws Exception {
		broker.create(1, "denied.in", "denied.out", "denied.dead");
		send("denied.in", bytes(1), bytes("oops"), bytes(3));
		AutoCloseable reading = deny(ResourceType.TOPIC, "denied.in", AclOperation.READ);
		AutoCloseable joining = deny(ResourceType.GROUP, "denied", AclOperation.READ);
		AutoCloseable writing = deny(ResourceType.TOPIC, "denied.dead", AclOperation.WRITE);
		try (RunningPipelines running = RunningPipelines.start("denied", false, Map.of())) {
			running.awaitHealth("DEGRADED", "paused: The input topic 'denied.in' may not be read");
			reading.close();
			running.awaitHealth("DEGRADED", "paused: The consumer is not authorised");
			joining.close();
			running.awaitHealth("DEGRADED", "paused: The dead-letter topic 'denied.dead' may not be written");
			writing.close();
			assertThat(values("denied.out", 2)).containsExactly("2", "6");
		}
	}

	/**
	 * An answer that waited for ever could arrive after those of a process that has taken
	 * the partition over.
	 */
	@Test
	void anAnswerThatTheBrokerDoesNotTakeIsGivenUpBeforeTheGroupDropsItsConsumer() throws Exception {
		broker.create(1, "held.in", "held.out", "held.dead");
		try (RunningPipelines running = new RunningPipelines(
				Map.of("session.timeout.ms", 6000, "heartbeat.interval.ms", 1000),
				Map.of("interceptor.classes", KillsBroker.class.getName()),
				RunningPipelines.options("held", "twice", "held.dead", false, true))) {
			send("held.in", bytes(1), bytes(2), bytes(3));
			await().atMost(Duration.ofMinutes(1)).until(() -> running.count("retries", "held") > 0);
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
			try (RunningPipelines running = RunningPipelines.start("open", true, Map.of())) {
				running.awaitHealth("DEGRADED", "a transaction that holds them is still open");
				other.abortTransaction();
				assertThat(values("open.out", 1)).containsExactly("2");

				// It asks for the offsets after each fault too, such as a missing topic.
				holdOffsets(other, "open");
				double earlier = running.count("retries", "open");
				send("open.in", bytes("oops"), bytes(3));
				await().atMost(Duration.ofMinutes(1)).until(() -> running.count("retries", "open") > earlier);
				broker.create(1, "open.dead");
				running.awaitHealth("DEGRADED", "a transaction that holds them is still open");
				other.abortTransaction();
				assertThat(values("open.out", 2)).containsExactly("2", "6");
				running.awaitHealth("UP", "open=running");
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
