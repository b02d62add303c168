package io.tensorflux.kafka;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.types.TFloat32;

import org.springframework.kafka.support.serializer.JacksonJsonDeserializer;
import org.springframework.kafka.support.serializer.JacksonJsonSerializer;

import io.tensorflux.DType;
import io.tensorflux.Examples;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.kafka.spi.PipelineOptions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** Pipelines against a real broker, whose topics may be missing or choosy. */
class PipelineTests extends BrokerTest {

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

	@Test
	void answersKeepKeysAndHeadersAndBadRecordsAreSetAside() throws Exception {
		broker.create(1, "risk.in", "risk.out", "risk.dead");
		byte[] example = Examples.encode(Tensors.of("a", Tensor.of(new float[] { 1, 1 }), "b", Tensor.scalar(1L)));
		send("risk.in", bytes("\n{\"a\":[1,2],\"b\":3}"), bytes("{\"a\":[1,2]}"), null, example);
		try (RunningPipelines running = new RunningPipelines(
				RunningPipelines.options("risk", "two", "risk.dead", false, true))) {
			running.repository.load("two", Path.of("../../testdata/models/two_in_two_out"));
			List<ConsumerRecord<byte[], byte[]>> answers = read("risk.out", 3);
			assertThat(answers).extracting(record -> text(record.value()))
				.containsExactly("{\"doubled\":6,\"sum\":6.0}", null, "{\"doubled\":2,\"sum\":3.0}");
			assertThat(List.of(text(answers.get(0).key()), header(answers.get(0), "mine"),
					header(answers.get(0), "tensorflux-model"), header(answers.get(0), "tensorflux-model-version")))
				.containsExactly("key", "kept", "two", "1");
			assertThat(read("risk.dead", 1)).singleElement().satisfies(dead -> {
				assertThat(text(dead.value())).isEqualTo("{\"a\":[1,2]}");
				assertThat(header(dead, "tensorflux-error")).contains("'b' is missing");
			});
			await().until(() -> running.count("records", "risk") == 3 && running.count("dead.letters", "risk") == 1);
		}
	}

	@Test
	void aRecordThatADecoderFindsDamagedIsADeadLetter() throws Exception {
		broker.create(1, "zipped.in", "zipped.out", "zipped.dead");
		byte[] hello = bytes("{\"b64\":\"H4sIAAAAAAAAA8tIzcnJBwCGphA2BQAAAA==\"}");
		send("zipped.in", hello, bytes("\"plain\""), hello);
		try (RunningPipelines running = new RunningPipelines(new PipelineOptions("zipped", "decoders", "unzips_input",
				"zipped.in", "zipped.out", "zipped.dead", false, true, 1, false, null))) {
			running.repository.load("decoders", Path.of("../../testdata/tables/cells/decoders"));
			assertThat(values("zipped.out", 2)).containsExactly("5", "5");
			assertThat(header(read("zipped.dead", 1).get(0), "tensorflux-error")).contains("incorrect header check");
		}
	}

	@Test
	void anAnswerLosesTheHeadersOfTheOldValueAndADeadLetterKeepsThem() throws Exception {
		broker.create(1, "typed.in", "typed.out", "typed.dead");
		List<String> kept = List.of("traceparent", "mine", "__Key_TypeId__", "__key_schema_id",
				"apicurio.key.globalId");
		List<String> old = List.of("__ContentTypeId__", "__KeyTypeId__", "contentType", "Content-Type",
				"content-length", "__value_schema_id", "apicurio.value.globalId", "springDeserializerExceptionValue");
		try (KafkaProducer<byte[], Payment> producer = new KafkaProducer<>(
				Map.<String, Object>of("bootstrap.servers", broker.address()), new ByteArraySerializer(),
				new JacksonJsonSerializer<>())) {
			for (Payment payment : List.of(new Payment(List.of(1, 2), 3), new Payment(List.of(1, 2), null))) {
				ProducerRecord<byte[], Payment> record = new ProducerRecord<>("typed.in", payment);
				Stream.concat(kept.stream(), old.stream()).forEach(name -> record.headers().add(name, bytes("x")));
				producer.send(record);
			}
		}
		try (RunningPipelines running = new RunningPipelines(
				RunningPipelines.options("typed", "two", "typed.dead", false, true));
				JacksonJsonDeserializer<Object> spring = new JacksonJsonDeserializer<>()) {
			running.repository.load("two", Path.of("../../testdata/models/two_in_two_out"));
			ConsumerRecord<byte[], byte[]> answer = read("typed.out", 1).get(0);
			assertThat(answer.headers()).extracting(Header::key)
				.filteredOn(name -> !name.startsWith("tensorflux-model"))
				.isEqualTo(kept);
			spring.configure(Map.of("spring.json.value.default.type", Risk.class, "spring.json.trusted.packages", "*"),
					false);
			assertThat(spring.deserialize(answer.topic(), answer.headers(), answer.value())).isEqualTo(new Risk(6, 6));
			assertThat(read("typed.dead", 1).get(0).headers()).extracting(Header::key)
				.containsAll(old)
				.contains("__TypeId__");
		}
	}

	@Test
	void theApplicationsDeserialiserReadsFramedRecords() throws Exception {
		broker.create(1, "framed.in", "framed.out");
		send("framed.in", new byte[] { 0, 0, 0, 0, 1, 21 }, bytes(4));
		try (RunningPipelines running = new RunningPipelines(
				Map.of("value.deserializer", LastByte.class.getName(), "field", "x"), Map.of(),
				RunningPipelines.options("framed", "twice", null, false, true))) {
			assertThat(values("framed.out", 2)).containsExactly("42", "8");
			running.awaitHealth("UP", "framed=running");
		}
	}

	@Test
	void aMissingRightToTransactionsIsNamedWithItsPrefix() throws Exception {
		broker.create(1, "unentitled.in", "unentitled.out");
		send("unentitled.in", bytes(1));
		allowTransactions("User:another");
		try (RunningPipelines running = new RunningPipelines(new PipelineOptions("unentitled", "twice",
				"serving_default", "unentitled.in", "unentitled.out", null, true, true, 1, false, "team-a-"))) {
			running.awaitHealth("DEGRADED", "WRITE", "'team-a-'", "unentitled.transaction-id-prefix");
			allowTransactions("User:ANONYMOUS");
			assertThat(values("unentitled.out", 1)).containsExactly("2");
		}
	}

	/** The broker knows of the right once it lists it. */
	private static void allowTransactions(String user) throws Exception {
		AclBinding right = new AclBinding(
				new ResourcePattern(ResourceType.TRANSACTIONAL_ID, "team-a-", PatternType.PREFIXED),
				new AccessControlEntry(user, "*", AclOperation.WRITE, AclPermissionType.ALLOW));
		try (Admin admin = broker.admin()) {
			admin.createAcls(List.of(right)).all().get();
			await().until(() -> !admin.describeAcls(right.toFilter()).values().get().isEmpty());
		}
	}

	@Test
	void withoutADeadLetterTopicItStopsAtABadRecord() throws Exception {
		broker.create(1, "strict.in", "strict.out");
		send("strict.in", bytes(1), bytes("oops"), bytes(3));
		try (RunningPipelines running = new RunningPipelines(
				RunningPipelines.options("strict", "twice", null, false, true)); Admin admin = broker.admin()) {
			running.awaitHealth("DOWN", "stopped: The record strict.in-0@1 is bad");
			assertThat(running.meters.get("tensorflux.kafka.lag").gauge().value()).isEqualTo(2);
			assertThat(values("strict.out", 1)).containsExactly("2");
			assertThat(admin.listConsumerGroupOffsets("strict")
				.partitionsToOffsetAndMetadata()
				.get()
				.get(new TopicPartition("strict.in", 0))
				.offset()).isOne();
		}
	}

	@Test
	void waitsForItsModelAndFollowsItsSwaps(@TempDir Path model) throws Exception {
		broker.create(1, "late.in", "late.out");
		send("late.in", bytes(1));
		try (RunningPipelines running = new RunningPipelines(
				RunningPipelines.options("late", "m", null, false, true))) {
			running.awaitHealth("DEGRADED", "retrying: There is no model 'm'");
			serveNextVersion(running, model, 1);
			read("late.out", 1);
			serveNextVersion(running, model, 2);
			send("late.in", bytes(1));
			assertThat(read("late.out", 2))
				.extracting(record -> text(record.value()) + " from " + header(record, "tensorflux-model-version"))
				.containsExactly("1.0 from 1", "2.0 from 2");
		}
	}

	private static void serveNextVersion(RunningPipelines running, Path model, float factor) {
		running.context.export(model,
				Map.of("serving_default",
						running.context.define("times" + (int) factor)
							.input("x", DType.FLOAT32, -1)
							.body((tf, in) -> Map.of("y", tf.math.mul(in.<TFloat32>get(0), tf.constant(factor))))));
		running.repository.load("m", model);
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
		try (RunningPipelines running = RunningPipelines.start(name, exactlyOnce, Map.of())) {
			assertThat(values(name + ".out", 2)).containsExactly("2", "4");
			List<ConsumerRecord<byte[], byte[]>> dead = read(name + ".dead", 5);
			assertThat(dead).extracting(
					record -> header(record, "tensorflux-source").substring(name.length()) + "=" + text(record.value()))
				.containsExactly(".in-0@0=a", ".in-0@1=", ".in-0@3=", ".in-0@4=b", ".in-0@5=c");
			assertThat(header(dead.get(1), "tensorflux-omitted-bytes")).isEqualTo("5000");
			running.awaitHealth("UP", name + "=running");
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
		try (RunningPipelines running = RunningPipelines.start(name, exactlyOnce, Map.of("batch.size", 2048))) {
			assertThat(values(name + ".out", 496)).isEqualTo(IntStream.range(0, 500)
				.filter(i -> !keyless.contains(i))
				.mapToObj(i -> Integer.toString(2 * i))
				.toList());
			assertThat(values(name + ".dead", 4)).containsExactly("3", "4", "250", "499");
			assertThat(header(read(name + ".dead", 1).get(0), "tensorflux-error")).contains("rejects it", "key");
			assertThat(running.count("retries", name)).isZero();
		}
	}

	@ParameterizedTest
	@ValueSource(booleans = { false, true })
	void waitsForEachMissingTopicCreatesNoneAndAnswersOnce(boolean exactlyOnce) throws Exception {
		String name = "missing-" + exactlyOnce;
		try (RunningPipelines running = RunningPipelines.start(name, exactlyOnce, Map.of())) {
			running.awaitHealth("DEGRADED", "paused: The input topic '" + name + ".in' does not exist");
			broker.create(1, name + ".in");
			send(name + ".in", bytes(1), bytes("oops"), bytes(3), bytes(4));
			running.awaitHealth("DEGRADED", "paused: The output topic '" + name + ".out' does not exist");
			broker.create(1, name + ".out");
			running.awaitHealth("DEGRADED", "paused: The dead-letter topic '" + name + ".dead' does not exist");
			assertThat(topics()).doesNotContain(name + ".dead");
			assertThat(values(name + ".out", 1)).containsExactly("2");

			broker.create(1, name + ".dead");
			assertThat(values(name + ".out", 3)).containsExactly("2", "6", "8");
			assertThat(values(name + ".dead", 1)).containsExactly("oops");
			running.awaitHealth("UP", name + "=running");
		}
	}

	record Payment(List<Integer> a, Integer b) {
	}

	record Risk(long doubled, float sum) {
	}

	/** Gives a value's last byte, under the name that its settings say. */
	public static final class LastByte implements Deserializer<Object> {

		private Object field;

		@Override
		public void configure(Map<String, ?> settings, boolean isKey) {
			this.field = settings.get("field");
		}

		@Override
		public Object deserialize(String topic, byte[] value) {
			return Map.of(this.field, value[value.length - 1]);
		}

	}

}
