package io.tensorflux.kafka.internal;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.protobuf.UInt64Value;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.util.Utf8;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

import org.springframework.kafka.support.serializer.ErrorHandlingDeserializer;

import io.tensorflux.GraphFunction;
import io.tensorflux.TfContext;
import io.tensorflux.kafka.spi.PipelineOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invoker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** Records that were written through a schema registry, without a broker. */
class RegistryRecordsTests {

	private static final TfContext CONTEXT = TfContext.create();

	private static final Map<String, GraphFunction> MODELS = new HashMap<>();

	private static final String TWO = "models/two_in_two_out";

	private static final String ANSWER = "{\"doubled\":6,\"sum\":6.0}";

	private static final String FRAME = "\0\0\0\0\7";

	@AfterAll
	static void close() {
		CONTEXT.close();
	}

	@Test
	void withoutADeserialiserEachFramingIsNamed() {
		for (Deserializer<?> usual : List.of(new StringDeserializer(), new ByteArrayDeserializer())) {
			Stream
				.of(record(FRAME + "2"), record("\1" + "g".repeat(16)), record("\3\0" + "g".repeat(16)),
						record("2", "__value_schema_id"), record("2", "apicurio.value.globalId"))
				.map(record -> deliver("values/int32", usual, record))
				.forEach(bad -> assertThat(List.of(bad.problem, bad.loggedProblem)).allSatisfy(text -> assertThat(text)
					.contains("Schema Registry", "spring.kafka.consumer.value-deserializer")));
		}
	}

	@Test
	void plainJsonNeverReachesTheDeserialiser() {
		String json = "{\"a\":[1,2],\"b\":3}";
		assertThat(Stream.of(record(json), record(json, "__value_schema_id"))
			.map(record -> outcome(deliver(TWO, (topic, bytes) -> "wrong", record)))).containsOnly(ANSWER);
	}

	@Test
	void theFieldsOfWhatItGivesAreMatchedToTheInputs() throws IOException {
		String json = "{\"id\":\"x\",\"a\":[1,2],\"b\":3}";
		assertThat(Stream
			.of(new Payment("x", new float[] { 1, 2 }, 3), Map.of("id", "x", "a", List.of(1, 2), "b", 3), json,
					new ObjectMapper().readTree(json), "{\"a\":[1,2],\"b\":3}".getBytes(StandardCharsets.UTF_8))
			.map(made -> score(TWO, made))).containsOnly(ANSWER);
		assertThat(score(TWO, Map.of("a", List.of(1, 2)))).contains("'b' is missing");
		assertThat(score("values/float32", Map.of("x", Float.NaN))).isEqualTo("NaN");
		assertThat(score("models/echo_str", "12")).isEqualTo("\"12\"");
	}

	@Test
	void anAvroRecordIsReadAndOneThatIsCutShortIsBad() {
		Schema schema = SchemaBuilder.record("Payment")
			.fields()
			.requiredString("id")
			.name("a")
			.type(Schema.createArray(Schema.create(Schema.Type.INT)))
			.noDefault()
			.optionalLong("b")
			.endRecord();
		Deserializer<?> avro = (topic, bytes) -> {
			try {
				return new GenericDatumReader<>(schema).read(null,
						DecoderFactory.get().binaryDecoder(bytes, FRAME.length(), bytes.length - FRAME.length(), null));
			}
			catch (IOException malformed) {
				throw new UncheckedIOException(malformed);
			}
		};
		assertThat(outcome(deliver(TWO, avro, record(FRAME + "\2x\4\2\4\0\2\6")))).isEqualTo(ANSWER);
		assertThat(outcome(deliver(TWO, avro, record(FRAME + "\2x\4\2\4\0\0")))).contains("missing");
		assertThat(outcome(deliver(TWO, avro, record(FRAME + "\2x\4")))).contains("EOFException");
	}

	@Test
	void textBytesAndUnsignedNumbersKeepTheirValues() {
		Schema schema = SchemaBuilder.record("Text").fields().requiredString("s").requiredBytes("b").endRecord();
		JsonNode row = ObjectRows.tree(new GenericRecordBuilder(schema).set("s", new Utf8("é"))
			.set("b", ByteBuffer.wrap(new byte[] { 1, -1, 0 }, 1, 2))
			.build());
		assertThat(row).isEqualTo(ObjectRows.parse("{\"s\":\"é\",\"b\":{\"b64\":\"/wA=\"}}"));
		assertThat(ObjectRows.tree(UInt64Value.of(-1))).hasToString("{\"value\":18446744073709551615}");
		assertThat(ObjectRows.tree(UInt64Value.of(0))).hasToString("{\"value\":0}");
	}

	@Test
	void aRegistrysOutageIsNotTheRecordsFaultAndTheLogQuotesNoRecord() {
		Deserializer<Object> away = (topic, bytes) -> {
			throw new SerializationException("No schema", new ConnectException());
		};
		Deserializer<Object> refusing = (topic, bytes) -> {
			throw new SerializationException("card 4111");
		};
		for (Deserializer<?> each : List.of(away, new ErrorHandlingDeserializer<>(away))) {
			assertThatThrownBy(() -> deliver(TWO, each, record(FRAME)))
				.hasMessageContaining("registry: ConnectException");
		}
		for (Deserializer<?> each : List.of(refusing, new ErrorHandlingDeserializer<>(refusing))) {
			Delivery bad = deliver(TWO, each, record(FRAME, "__value_schema_id"));
			assertThat(bad.problem).contains("card 4111");
			assertThat(bad.loggedProblem).contains("SerializationException").doesNotContain("4111");
			assertThat(bad.outgoing().headers()).extracting(Header::key)
				.startsWith("__value_schema_id", "tensorflux-error");
		}
	}

	private static ConsumerRecord<byte[], byte[]> record(String value, String... headers) {
		ConsumerRecord<byte[], byte[]> record = new ConsumerRecord<>("in", 0, 0, null,
				value.getBytes(StandardCharsets.UTF_8));
		Stream.of(headers).forEach(name -> record.headers().add(name, new byte[1]));
		return record;
	}

	private static String score(String model, Object made) {
		return outcome(deliver(model, (topic, bytes) -> made, record(FRAME)));
	}

	private static String outcome(Delivery delivery) {
		return Objects.requireNonNullElse(delivery.problem,
				new String(delivery.outgoing().value(), StandardCharsets.UTF_8));
	}

	private static Delivery deliver(String model, Deserializer<?> deserializer, ConsumerRecord<byte[], byte[]> record) {
		GraphFunction function = MODELS.computeIfAbsent(model,
				folder -> CONTEXT.load(Path.of("../../testdata", folder)).function());
		return new PollScorer(
				new PipelineOptions("risk", model, "serving_default", "in", "out", "bad", false, true, 1, false, null),
				Invoker.of(CONTEXT), () -> CallTarget.of(function), 1 << 20, new SwapGuard(Invoker.of(CONTEXT)),
				new RegistryRecords(() -> deserializer))
			.score(List.of(record))
			.get(0);
	}

	private record Payment(String id, float[] a, long b) {
	}

}
