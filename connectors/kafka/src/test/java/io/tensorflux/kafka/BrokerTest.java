package io.tensorflux.kafka;

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.BeforeAll;

import org.springframework.util.FileSystemUtils;

import static org.awaitility.Awaitility.await;

/**
 * Gives all test classes in a JVM one broker, which ends with the JVM. It creates missing
 * topics, as Kafka does by default. Each test uses topics of its own.
 */
public abstract class BrokerTest {

	protected static Broker broker;

	@BeforeAll
	protected static void startBroker() throws Exception {
		if (broker == null) {
			Path folder = Path.of("target/broker").toAbsolutePath();
			FileSystemUtils.deleteRecursively(folder);
			broker = new Broker(Files.createDirectories(folder));
		}
	}

	protected static byte[] bytes(Object text) {
		return text.toString().getBytes(StandardCharsets.UTF_8);
	}

	protected static String text(byte[] bytes) {
		return (bytes != null) ? new String(bytes, StandardCharsets.UTF_8) : null;
	}

	protected static String header(ConsumerRecord<?, ?> record, String name) {
		return text(record.headers().lastHeader(name).value());
	}

	protected static KafkaProducer<byte[], byte[]> transactionalProducer(String id) {
		KafkaProducer<byte[], byte[]> producer = new KafkaProducer<>(Map.<String, Object>of("bootstrap.servers",
				broker.address(), "transactional.id", id, "transaction.timeout.ms", 300_000), new ByteArraySerializer(),
				new ByteArraySerializer());
		producer.initTransactions();
		return producer;
	}

	protected static void sendAborted(String topic, byte[] value) throws Exception {
		try (KafkaProducer<byte[], byte[]> producer = transactionalProducer(topic)) {
			producer.beginTransaction();
			producer.send(new ProducerRecord<>(topic, value)).get();
			producer.abortTransaction();
		}
	}

	protected static void send(String topic, byte[]... values) {
		try (KafkaProducer<byte[], byte[]> producer = broker.producer()) {
			Arrays.stream(values)
				.forEach(value -> producer.send(new ProducerRecord<>(topic, null, bytes("key"), value,
						List.of(new RecordHeader("mine", bytes("kept"))))));
		}
	}

	protected static List<ConsumerRecord<byte[], byte[]>> read(String topic, int count) {
		List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
		try (KafkaConsumer<byte[], byte[]> reader = broker.reader(topic)) {
			await().atMost(Duration.ofMinutes(1)).pollInterval(Duration.ofMillis(1)).pollInSameThread().until(() -> {
				reader.poll(Duration.ofMillis(200)).forEach(records::add);
				return records.size() >= count;
			});
		}
		return records;
	}

	protected static List<String> values(String topic, int count) {
		return read(topic, count).stream().map(record -> text(record.value())).toList();
	}

	/** Returns the properties of a pipeline from NAME.in to NAME.out. */
	protected static Stream<String> pipeline(String name, String model, String... more) {
		return Stream
			.concat(Stream.of("model=" + model, "from=" + name + ".in", "to=" + name + ".out"), Stream.of(more))
			.map(setting -> "tensorflux.kafka.pipelines." + name + "." + setting);
	}

}
