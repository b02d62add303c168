package io.tensorflux.acceptance;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

import static org.awaitility.Awaitility.await;

/**
 * Gives a test class a broker of its own, which creates missing topics as Kafka does by
 * default.
 */
abstract class BrokerTest {

	@TempDir
	static Path scratch;

	static Broker broker;

	@BeforeAll
	static void start() throws Exception {
		broker = new Broker(scratch);
	}

	@AfterAll
	static void stop() {
		broker.close();
	}

	static byte[] bytes(Object text) {
		return text.toString().getBytes(StandardCharsets.UTF_8);
	}

	static String text(byte[] bytes) {
		return (bytes != null) ? new String(bytes, StandardCharsets.UTF_8) : null;
	}

	static String header(ConsumerRecord<?, ?> record, String name) {
		return text(record.headers().lastHeader(name).value());
	}

	static void send(String topic, byte[]... values) {
		try (KafkaProducer<byte[], byte[]> producer = broker.producer()) {
			Arrays.stream(values)
				.forEach(value -> producer.send(new ProducerRecord<>(topic, null, bytes("key"), value,
						List.of(new RecordHeader("mine", bytes("kept"))))));
		}
	}

	static List<ConsumerRecord<byte[], byte[]>> read(String topic, int count) {
		List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
		try (KafkaConsumer<byte[], byte[]> reader = broker.reader(topic)) {
			await().atMost(Duration.ofMinutes(1)).pollInSameThread().until(() -> {
				reader.poll(Duration.ofMillis(200)).forEach(records::add);
				return records.size() >= count;
			});
		}
		return records;
	}

	static Stream<String> pipeline(String name, String model, String... more) {
		return Stream
			.concat(Stream.of("model=" + model, "from=" + name + ".in", "to=" + name + ".out"), Stream.of(more))
			.map(setting -> "tensorflux.kafka.pipelines." + name + "." + setting);
	}

}
