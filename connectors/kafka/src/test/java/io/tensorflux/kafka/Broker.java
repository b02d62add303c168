package io.tensorflux.kafka;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

import kafka.tools.StorageTool;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * A real Kafka broker and its controller, from the class path, in processes that listen
 * on loopback only.
 */
public final class Broker implements AutoCloseable {

	private static final List<String> SETTINGS = List.of("controller.listener.names=CONTROLLER",
			"authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
			"allow.everyone.if.no.acl.found=true", "group.initial.rebalance.delay.ms=0",
			"log.cleaner.dedupe.buffer.size=4000000", "offsets.topic.replication.factor=1",
			"offsets.topic.num.partitions=1", "transaction.state.log.replication.factor=1",
			"transaction.state.log.min.isr=1", "transaction.state.log.num.partitions=1",
			"transaction.abort.timed.out.transaction.cleanup.interval.ms=1000", "broker.session.timeout.ms=3000",
			"broker.heartbeat.interval.ms=500");

	private final Path folder;

	private final int port = JavaProcess.freePort();

	private final JavaProcess controller;

	private JavaProcess process;

	/** How often the controller had fenced the broker when that last started. */
	private long fencings;

	public Broker(Path folder) throws IOException, InterruptedException {
		this.folder = folder;
		int controllerPort = JavaProcess.freePort();
		String cluster = Uuid.randomUuid().toString();
		format("controller", cluster, controllerPort, "node.id=0",
				"listeners=CONTROLLER://127.0.0.1:" + controllerPort);
		this.controller = java("controller");
		format("broker", cluster, controllerPort, "node.id=1", "listeners=PLAINTEXT://" + address());
		this.process = java("broker").listening(this.port);
	}

	public String address() {
		return "127.0.0.1:" + this.port;
	}

	public void kill() {
		this.process.close();
	}

	/**
	 * Kills it, and starts it again on the same data once the controller has fenced it,
	 * which is to take its partitions away. A broker of Kafka 4.4 that is fenced while it
	 * starts can mistake its leaderless partitions for deleted ones. It then never ends
	 * the transaction that it was committing, and readers wait for ever.
	 */
	public void restart() throws IOException, InterruptedException {
		kill();
		for (long end = System.nanoTime() + TimeUnit.MINUTES.toNanos(1); countFencings() == this.fencings;) {
			if (System.nanoTime() - end > 0) {
				throw new IllegalStateException(
						"The controller did not fence the broker:\n" + this.controller.output());
			}
			Thread.sleep(100);
		}
		this.process = java("broker").listening(this.port);
		this.fencings = countFencings();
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
		kill();
		this.controller.close();
	}

	private long countFencings() throws IOException {
		return this.controller.output().lines().filter(line -> line.contains("Fencing broker")).count();
	}

	/** Writes the settings of the process with that role, and formats its storage. */
	private void format(String role, String cluster, int controllerPort, String... settings) throws IOException {
		Files
			.write(this.folder.resolve(role + ".properties"),
					Stream
						.of(SETTINGS, List.of(settings),
								List.of("process.roles=" + role,
										"controller.quorum.voters=0@127.0.0.1:" + controllerPort,
										"log.dirs="
												+ this.folder.resolve(role + "-data").toString().replace('\\', '/')))
						.flatMap(List::stream)
						.toList());
		StorageTool.execute(new String[] { "format", "--cluster-id=" + cluster, "-c",
				this.folder.resolve(role + ".properties").toString() }, System.out);
	}

	private JavaProcess java(String role) throws IOException {
		return new JavaProcess(this.folder.resolve(role + ".log"), Map.of(),
				List.of("-Xmx512m", "-XX:TieredStopAtLevel=1", "-Dlogback.configurationFile=quiet-logback.xml", "-cp",
						System.getProperty("java.class.path"), "kafka.Kafka",
						this.folder.resolve(role + ".properties").toString()));
	}

}
