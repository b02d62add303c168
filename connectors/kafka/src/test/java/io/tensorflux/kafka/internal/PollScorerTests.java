package io.tensorflux.kafka.internal;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;

import io.tensorflux.Examples;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.kafka.spi.PipelineOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invoker;

import static org.assertj.core.api.Assertions.assertThat;

/** What records become, without a broker. */
class PollScorerTests {

	private static final TfContext CONTEXT = TfContext.create();

	private static final Map<String, GraphFunction> MODELS = new HashMap<>();

	@AfterAll
	static void close() {
		CONTEXT.close();
	}

	@ParameterizedTest
	@CsvFileSource(files = "../../testdata/values.csv", numLinesToSkip = 1)
	void aValueHasTheOutcomeThatItHasInEveryFrontEnd(String type, String value, String outcome, String refusal) {
		List<byte[]> records = new ArrayList<>(List.of(bytes(value)));
		feature(value).ifPresent(feature -> records.add(Examples.encode(Tensors.of("x", feature))));
		for (byte[] record : records) {
			String result = score("values/" + type, record, false);
			if (refusal != null) {
				assertThat(result).contains(refusal);
			}
			else if (type.contains("float")) {
				assertThat(
						type.equals("float64") ? Double.valueOf(result) : (Double) Float.valueOf(result).doubleValue())
					.isEqualTo(Double.valueOf(outcome));
			}
			else {
				assertThat(result).isEqualTo(outcome);
			}
		}
	}

	@Test
	void aNullIsNaNOnlyWhereThePipelineSaysSo() {
		assertThat(score("values/float32", bytes("{\"x\":null}"), false))
			.contains("tensorflux.kafka.pipelines.risk.missing=nan");
		assertThat(score("values/float32", bytes("{\"x\":null}"), true)).isEqualTo("NaN");
		assertThat(score("values/int32", bytes("null"), true)).contains("The value is missing");
	}

	@Test
	void onlyTheDeadLetterQuotesABadRecord() {
		Delivery bad = deliver("quoting", bytes("\"card 4111\""), false);
		assertThat(bad.problem).contains("card 4111");
		assertThat(bad.loggedProblem).contains("INVALID_ARGUMENT in the op StringToNumber").doesNotContain("4111");
		assertThat(deliver("values/float32", bytes("{\"x\":\"card 4111\"}"), false).loggedProblem)
			.contains("the inputs [x]")
			.doesNotContain("4111");
	}

	@Test
	void aStringThatIsNotUtf8IsWrittenInBase64() {
		assertThat(score("models/echo_str", bytes("{\"b64\":\"/wA=\"}"), false)).isEqualTo("{\"b64\":\"/wA=\"}");
	}

	/**
	 * Returns the value as a feature of a {@code tf.Example}, if one can hold it exactly.
	 */
	private static Optional<Tensor> feature(String value) {
		if (value.matches("-?\\d+")) {
			return Optional.of(new BigInteger(value))
				.filter(whole -> whole.bitLength() < Long.SIZE)
				.map(whole -> Tensor.scalar(whole.longValue()));
		}
		float number = Float.parseFloat(value);
		boolean exact = Float.isFinite(number)
				? Math.abs(number) <= 1 << 24 && new BigDecimal(value).compareTo(new BigDecimal(number)) == 0
				: value.matches("NaN|-?Infinity");
		return exact ? Optional.of(Tensor.scalar(number)) : Optional.empty();
	}

	/** Returns the answer, or why the record is bad. */
	private static String score(String model, byte[] value, boolean missingIsNaN) {
		Delivery delivery = deliver(model, value, missingIsNaN);
		return Objects.requireNonNullElse(delivery.problem,
				new String(delivery.outgoing().value(), StandardCharsets.UTF_8));
	}

	private static Delivery deliver(String model, byte[] value, boolean missingIsNaN) {
		GraphFunction function = MODELS.computeIfAbsent(model,
				folder -> CONTEXT.load(Path.of("../../testdata", folder)).function());
		PipelineOptions options = new PipelineOptions("risk", model, "serving_default", "in", "out", "bad", false, true,
				1, missingIsNaN, null);
		return new PollScorer(options, Invoker.of(CONTEXT), () -> CallTarget.of(function), 1 << 20,
				new SwapGuard(Invoker.of(CONTEXT)), new RegistryRecords(ByteArrayDeserializer::new))
			.score(List.of(new ConsumerRecord<>("in", 0, 0, null, value)))
			.get(0);
	}

	private static byte[] bytes(String text) {
		return text.getBytes(StandardCharsets.UTF_8);
	}

}
