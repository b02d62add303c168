package io.tensorflux.acceptance;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;

import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * A real Kafka broker, from the class path, in a process that listens on loopback only.
 */
public final class Broker implements AutoCloseable {

	private final Path folder;

	private final int port = JavaProcess.freePort();

	private JavaProcess process;

	public Broker(Path folder) throws IOException, InterruptedException {
		this.folder = folder;
		int controller = JavaProcess.freePort();
		Files.write(folder.resolve("broker.properties"),
				List.of("process.roles=broker,controller", "node.id=1",
						"controller.quorum.voters=1@127.0.0.1:" + controller,
						"listeners=PLAINTEXT://" + address() + ",CONTROLLER://127.0.0.1:" + controller,
						"controller.listener.names=CONTROLLER",
						"log.dirs=" + folder.resolve("data").toString().replace('\\', '/'),
						"authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
						"allow.everyone.if.no.acl.found=true", "group.initial.rebalance.delay.ms=0",
						"log.cleaner.dedupe.buffer.size=4000000", "offsets.topic.replication.factor=1",
						"offsets.topic.num.partitions=1", "transaction.state.log.replication.factor=1",
						"transaction.state.log.min.isr=1", "transaction.state.log.num.partitions=1",
						"transaction.abort.timed.out.transaction.cleanup.interval.ms=1000",
						"broker.session.timeout.ms=3000", "broker.heartbeat.interval.ms=500"));
		try (JavaProcess format = java("kafka.tools.StorageTool", "format", "-t", Uuid.randomUuid().toString(), "-c")) {
			if (format.exitStatus() != 0) {
				throw new IllegalStateException(format.output());
			}
		}
		this.process = java("kafka.Kafka").listening(this.port);
	}

	public String address() {
		return "127.0.0.1:" + this.port;
	}

	/** Kills it, and starts it again on the same data. */
	public void restart() throws IOException, InterruptedException {
		this.process.close();
		this.process = java("kafka.Kafka").listening(this.port);
	}

	public Admin admin() {
		return Admin.create(Map.<String, Object>of("bootstrap.servers", address()));
	}

	public void create(int partitions, String... topics) throws ExecutionException, InterruptedException {
		try (Admin admin = admin()) {
			admin.createTopics(Arrays.stream(topics).map(topic -> new NewTopic(topic, partitions, (short) 1)).toList())
				.all()
				.get();
		}
	}

	public KafkaProducer<byte[], byte[]> producer() {
		return new KafkaProducer<>(Map.<String, Object>of("bootstrap.servers", address(), "batch.size", 256 << 10),
				new ByteArraySerializer(), new ByteArraySerializer());
	}

	/** Returns a consumer of a topic's committed records, from its start. */
	public KafkaConsumer<byte[], byte[]> reader(String topic) {
		KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(Map.<String, Object>of("bootstrap.servers",
				address(), "auto.offset.reset", "earliest", "isolation.level", "read_committed"),
				new ByteArrayDeserializer(), new ByteArrayDeserializer());
		consumer.assign(consumer.partitionsFor(topic)
			.stream()
			.map(partition -> new TopicPartition(topic, partition.partition()))
			.toList());
		return consumer;
	}

	@Override
	public void close() {
		this.process.close();
	}

	private JavaProcess java(String... main) throws IOException {
		return new JavaProcess(this.folder.resolve("broker.log"), Map.of(),
				Stream
					.of(List.of("-Xmx512m", "-XX:TieredStopAtLevel=1", "-Dlogback.configurationFile=quiet-logback.xml",
							"-cp", System.getProperty("java.class.path")), List.of(main),
							List.of(this.folder.resolve("broker.properties").toString()))
					.flatMap(List::stream)
					.toList());
	}

}
