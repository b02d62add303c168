package io.tensorflux.monitoring.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.DType;
import io.tensorflux.FunctionSignature;
import io.tensorflux.ModelLoadException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.monitoring.spi.DriftOptions;
import io.tensorflux.monitoring.spi.Histogram;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.spi.FunctionId;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

class DriftScoreTests {

	private static final FunctionSignature PAYMENTS = new FunctionSignature(
			List.of(TensorSpec.of("amount", DType.FLOAT32, -1), TensorSpec.of("country", DType.STRING, -1),
					TensorSpec.of("card", DType.STRING, -1), TensorSpec.of("history", DType.FLOAT32, -1, 40)),
			List.of(TensorSpec.of("zero", DType.INT32, -1)));

	private final Random random = new Random(21);

	private final FunctionDrift drift = FunctionDrift.of(new FunctionId("m", 1, "f"), PAYMENTS,
			new DriftOptions(1000, Set.of(), Set.of()), Map.of(), Map.of(), ClassNames.NONE);

	/** Sends 250 rows. Thirty countries are equally likely, and no card comes twice. */
	private void send(Function<Tensors, Tensors> distort) {
		float[] amounts = new float[250];
		float[] history = new float[250 * 40];
		IntStream.range(0, amounts.length).forEach(i -> amounts[i] = (float) Math.exp(3 + this.random.nextGaussian()));
		IntStream.range(0, history.length).forEach(i -> history[i] = this.random.nextFloat());
		Tensors inputs = Tensors
			.of(Map.of("amount", Tensor.of(amounts), "history", Tensor.of(history, 250, 40), "country",
					strings(() -> "c" + this.random.nextInt(30)), "card", strings(() -> "n" + this.random.nextLong())));
		this.drift.add(List.of(CallOutput.answered(CallInput.arguments(distort.apply(inputs)),
				Tensors.of("zero", Tensor.of(new int[250])))));
	}

	private static Tensor strings(Supplier<String> next) {
		return Tensor.of(Stream.generate(next).limit(250).toArray(String[]::new));
	}

	private List<String> alarms() {
		return this.drift.report()
			.features()
			.entrySet()
			.stream()
			.filter(feature -> feature.getValue().psi() > 0.25)
			.map(feature -> feature.getKey().split(" ")[1])
			.toList();
	}

	private List<String> alarmsAfter(Function<Tensors, Tensors> distort) {
		IntStream.range(0, 12).forEach(i -> send(Function.identity()));
		IntStream.range(0, 4).forEach(i -> send(distort));
		return alarms();
	}

	private static Tensors times100(Tensors inputs, String name) {
		float[] values = inputs.get(name).toFloatArray();
		IntStream.range(0, values.length).forEach(i -> values[i] *= 100);
		return inputs.with(name, Tensor.of(values, inputs.get(name).shape().asArray()));
	}

	@Test
	void centsForEurosStandOutAndAreForgottenWhenTheyStop() {
		assertThat(alarmsAfter(inputs -> times100(inputs, "amount"))).containsExactly("amount");
		assertThat(alarmsAfter(Function.identity())).isEmpty();
	}

	@Test
	void aWideTensorHasASummary() {
		assertThat(alarmsAfter(inputs -> times100(inputs, "history"))).containsExactly("history.mean",
				"history.spread");
		assertThat(this.drift.gauges()).hasSize(6);
	}

	@ParameterizedTest
	@ValueSource(strings = { "country", "card" })
	void aNewDominantCategoryStandsOut(String name) {
		assertThat(alarmsAfter(inputs -> {
			String[] values = inputs.get(name).toStringArray();
			Arrays.fill(values, 0, 100, "XX");
			return inputs.with(name, Tensor.of(values));
		})).containsExactly(name);
	}

	@Test
	void unchangedTrafficRaisesNoAlarmInAMillionRows() {
		for (int i = 0; i < 4000; i++) {
			send(Function.identity());
			assertThat(alarms()).isEmpty();
		}
		assertThat(this.drift.report().features()).hasSize(6);
	}

	@ParameterizedTest
	@ValueSource(doubles = { -1, 1, Double.NaN, Double.POSITIVE_INFINITY })
	void aConstantThatChangesStandsOut(double changed) {
		FeatureDrift feature = new FeatureDrift(100, null);
		IntStream.range(0, 200).forEach(i -> feature.add((i < 100) ? 0 : changed));
		assertThat(feature.histogram(ShownValues.NONE).orElseThrow().psi()).isGreaterThan(10);
	}

	@ParameterizedTest
	@ValueSource(strings = { "same", "shifted", "scaled", "holes" })
	void theScoreEqualsNumPys(String window) {
		JsonNode reference = JsonMapper.shared().readTree(Path.of("../../testdata/drift/psi.json"));
		FeatureDrift feature = new FeatureDrift(200, null);
		reference.get("baseline").forEach(value -> feature.add(value.asDouble()));
		assertThat(feature.histogram(ShownValues.NONE)).isEmpty();
		reference.at("/windows/" + window + "/values")
			.forEach(value -> feature.add(value.isNull() ? Double.NaN : value.asDouble()));
		assertThat(feature.histogram(ShownValues.NONE).orElseThrow().psi())
			.isCloseTo(reference.at("/windows/" + window + "/psi").asDouble(), within(1e-9));
	}

	@ParameterizedTest
	@CsvSource(delimiter = '|', textBlock = """
			2.4e-8 3e-4 0.02224 0.99999 | \u2264 0.001, \u2264 0.001, \u2264 0.0223, \u2264 1, > 0.999
			1e-30 2e-6 3e-5             | \u2264 0.0000001, \u2264 0.000002, \u2264 0.00003, > 0.00003
			-4.9e-324 0 12345678        | < 0, = 0, \u2264 12345678, > 12345678
			52.4812 52.5094 52.5377     | \u2264 52.482, \u2264 52.51, \u2264 52.538, > 52.537
			1 5410.999999999999 5411    | \u2264 1, < 5411, = 5411, > 5411
			-7.25 -2e-8                 | \u2264 -7.25, \u2264 0, > -0.001
			0.9994999999999999 0.9995   | < 0.9995, = 0.9995, > 0.9995
			-3.4e38 100.5               | \u2264 -3.4E+38, \u2264 101, > 100
			""")
	void binsHavePlainNumbers(String cuts, String labels) {
		List<Double> edges = Stream.of(cuts.split(" ")).map(Double::valueOf).toList();
		Distribution even = new Distribution(edges, Collections.nCopies(edges.size() + 1, 1.0 / (edges.size() + 1)),
				Map.of(), 0);
		assertThat(even.compareWith(even, ShownValues.ALL).bins()).extracting(Histogram.Bin::label)
			.containsExactly(labels.split(", "));
	}

	@Test
	void readsFormatOneAndNamesWhatIsWrongWithOtherFiles(@TempDir Path version) throws IOException {
		String stored = """
				{"format":1,"features":[{"signature":"f","side":"input","name":"x","edges":[1.5],"shares":[0.25,0.5],"categories":{},"missing":0.25}]}""";
		Path file = Files.createDirectories(version.resolve("assets.extra")).resolve("drift-baseline.json");
		Files.writeString(file, "\uFEFF" + stored + "\r\n");
		assertThat(BaselineFile.read(version)).isEqualTo(Map.of("f",
				Map.of(new Feature("input", "x"), new Distribution(List.of(1.5), List.of(0.25, 0.5), Map.of(), 0.25))));
		for (String broken : List.of(stored.replace("\"format\":1", "\"format\":2"), stored.substring(0, 80),
				stored.replace("[1.5]", "[]"), stored.replace("1.5", "\"a\""), stored.replace("1.5", "null"),
				stored.replace("1.5", "\"Infinity\""), stored.replace("\"side\"", "\"other\""),
				stored.replace("missing", "other"), "[]", "")) {
			Files.writeString(file, broken);
			assertThatThrownBy(() -> BaselineFile.read(version)).isInstanceOf(ModelLoadException.class)
				.hasMessageContaining("drift-baseline.json");
		}
	}

	@Test
	void aBurstIsSketchedWholeAndThenASteadyRate() {
		CallRateLimit budget = new CallRateLimit(0);
		assertThat(IntStream.range(0, 50_000).filter(i -> budget.take(0)).count()).isEqualTo(CallRateLimit.BURST);
		assertThat(IntStream.range(0, 50_000).filter(i -> budget.take(1_000_000_000)).count())
			.isEqualTo(CallRateLimit.CALLS_A_SECOND);
	}

}
