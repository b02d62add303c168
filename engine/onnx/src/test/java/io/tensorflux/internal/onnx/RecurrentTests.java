package io.tensorflux.internal.onnx;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.ndarray.Shape;

import io.tensorflux.Backend;
import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.SessionOptions;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.internal.model.EngineTestSupport;
import io.tensorflux.internal.model.ModelRuntime;
import io.tensorflux.internal.model.Outcome;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.Optimizable;
import io.tensorflux.spi.Optimization;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

/**
 * Recurrent loops become one op each, with the saved graph's outcome. A signature's name
 * ends with the number of its loops that must be fused.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RecurrentTests extends EngineTestSupport {

	private static final Pattern FUSED = Pattern.compile("\"(\\S+) = (?:LSTM|GRU|RNN)\\(");

	/** A row for each kind of mask: none, at the end, at the front, with holes, all. */
	private static final List<String> MASKS = List.of("11111", "11100", "00011", "01010", "10001", "00000");

	private static final int WIDTH = 3;

	private static final int UNITS = 4;

	private static final int WORDS = 12;

	private final ModelRuntime runtime = new ModelRuntime(SessionOptions.defaults().withBackend(Backend.ONNX));

	private final ModelRuntime asSaved = new ModelRuntime(SessionOptions.defaults().withOptimize(false));

	/** Each model is loaded once, since that takes far longer than its calls. */
	private final Map<String, ModelVersion> optimized = load(this.runtime);

	private final Map<String, ModelVersion> saved = load(this.asSaved);

	private final Random random = new Random();

	@BeforeEach
	void seed() {
		this.random.setSeed(1);
	}

	@AfterAll
	void closeRuntimes() {
		List.of(this.runtime, this.asSaved).forEach(ModelRuntime::close);
		assertThat(this.runtime.liveObjects()).isZero();
	}

	@ParameterizedTest
	@MethodSource("signatures")
	void justTheLoopsThatAreLayersAreFusedAndNoOutcomeChanges(String folder, String name) {
		GraphFunction function = optimized(folder, name);
		GraphFunction original = this.saved.get(folder).function(name);
		int loops = Integer.parseInt(name.substring(name.lastIndexOf('_') + 1));
		assertThat(report(function).rewrites().getOrDefault("recurrent layers fused", 0))
			.as(report(function).toString())
			.isEqualTo(loops);
		for (Tensors ordinary : ordinaryCalls(function)) {
			assertSameOutcome(original, function, ordinary);
			assertThat(loops == 0 || !fusedOps(function, ordinary).isEmpty()).as("fused for %s", ordinary).isTrue();
		}
		awkwardCalls(function).forEach(awkward -> assertSameOutcome(original, function, awkward));
	}

	Stream<Arguments> signatures() {
		return this.saved.entrySet()
			.stream()
			.flatMap(model -> model.getValue()
				.signatureNames()
				.stream()
				.map(name -> Arguments.of(model.getKey(), name)));
	}

	@Test
	void aClosedGateLetsNothingOfALargeInitialStateThrough() {
		GraphFunction continued = optimized("keras3", "continued_1");
		Tensors large = Tensors.of("x", Tensor.of(new float[] { 1e9f, 1e9f, 1e9f }, 1, 1, WIDTH));
		assertThat(continued.call(large).get("y1").toFloatArray())
			.containsExactly(this.saved.get("keras3").function("continued_1").call(large).get("y1").toFloatArray());
	}

	@ParameterizedTest
	@ValueSource(strings = { "lstm_by_gate_1", "masked_lstm_1", "gru_1" })
	void theLittleThatClosedGatesLetThroughIsRight(String name) {
		GraphFunction function = optimized("keras3", name);
		GraphFunction original = this.saved.get("keras3").function(name);
		List<Tensors> closing = Stream.generate(() -> this.random.doubles(WIDTH, -60, 60).toArray())
			.limit(1000)
			.map(step -> Tensors.of("x", Tensor.of(step).cast(DType.FLOAT32).reshape(1, 1, WIDTH)))
			.filter(call -> DoubleStream.of(original.call(call).get("y0").toDoubleArray())
				.allMatch(value -> Math.abs(value) < 1e-3))
			.toList();
		assertThat(closing).isNotEmpty().allSatisfy(call -> assertSameOutcome(original, function, call));
	}

	@Test
	void aStateThatIsSmallBecauseItsInputsAreStaysFused() {
		GraphFunction unbiased = optimized("keras3", "gru_by_gate_without_bias_1");
		assertThat(fusedOps(unbiased, Tensors.of("x", Tensor.of(new float[] { 1e-4f, -2e-4f, 3e-4f }, 1, 1, WIDTH))))
			.hasSize(1);
	}

	@Test
	void bothDirectionsAreOneOpThatIsNamedAfterTheLayer() {
		GraphFunction stacked = optimized("keras3", "stacked_4");
		assertThat(report(stacked).notes()).isEmpty();
		assertThat(fusedOps(stacked, call(stacked, MASKS))).satisfiesExactly(
				lower -> assertThat(lower).containsPattern("bidirectional.*lstm.*/while"),
				upper -> assertThat(upper).containsPattern("bidirectional.*gru.*/while"));
	}

	@Test
	void argumentsWhoseSizesDisagreeGetTheSavedGraphsOutcome() {
		GraphFunction given = optimized("loops", "given_1");
		GraphFunction original = this.saved.get("loops").function("given_1");
		Tensors fitting = call(given, MASKS);
		assertThat(fusedOps(given, fitting)).hasSize(1);
		for (List<String> masks : List.of(List.of("10110"), List.of("11111", "00110"),
				Collections.nCopies(MASKS.size(), "101"), Collections.nCopies(MASKS.size(), "1011101"))) {
			Tensors other = call(given, masks);
			for (String name : fitting.names()) {
				assertSameOutcome(original, given,
						arguments(given, spec -> (spec.name().equals(name) ? other : fitting).get(spec.name())));
			}
		}
	}

	@Test
	void aSequenceTooLongForOneOpRunsWhereItsDeadlineHolds() {
		ManagedFunction gru = (ManagedFunction) optimized("keras3", "gru_1");
		assertThat(fusedOps(gru, call(gru, List.of("1".repeat(2000))))).hasSize(1);
		Tensors endless = Tensors.of("x", Tensor.zeros(DType.FLOAT32, 1, 1_200_000, WIDTH));
		assertFails(() -> gru.run(List.of(endless), true, CallControl.within(Duration.ofMillis(50))),
				StatusCode.DEADLINE_EXCEEDED, "50 ms");
		// As one op, it would be done well within this time.
		assertFails(() -> gru.profile(endless, Duration.ofMillis(1500)), StatusCode.DEADLINE_EXCEEDED, "1500 ms");
	}

	private GraphFunction optimized(String folder, String signature) {
		return this.optimized.get(folder).function(signature);
	}

	private static Map<String, ModelVersion> load(ModelRuntime runtime) {
		Map<String, ModelVersion> models = new TreeMap<>();
		List.of("keras3", "keras2", "loops")
			.forEach(folder -> models.put(folder, runtime.load(DATA.resolve("recurrent/" + folder + "/1"))));
		return models;
	}

	private List<Tensors> ordinaryCalls(GraphFunction function) {
		Shape shape = function.signature().inputs().get(0).shape();
		if (shape.get(0) > 0) {
			return List.of(call(function, MASKS.subList(0, (int) shape.get(0))));
		}
		List<List<String>> masks = new ArrayList<>(List.of(MASKS, List.of("00110"), List.of("00000")));
		if (shape.get(1) < 0) {
			masks.addAll(List.of(List.of("1", "0"), List.of("0110".repeat(20), "1".repeat(80))));
		}
		return masks.stream().map(each -> call(function, each)).toList();
	}

	private List<Tensors> awkwardCalls(GraphFunction function) {
		Tensors ordinary = ordinaryCalls(function).get(0);
		Stream<Tensors> odd = DoubleStream
			.of(Double.NaN, Double.POSITIVE_INFINITY, -3e38, 1e14, -1e4, WORDS, -1, -WORDS, -WORDS - 1)
			.boxed()
			.map(value -> arguments(function, spec -> {
				double[] values = ordinary.get(spec.name()).cast(DType.FLOAT64).toDoubleArray();
				values[9] = spec.type().isFloating() ? value : spec.type().isInteger() ? (int) (double) value : 1;
				return Tensor.of(values).cast(spec.type()).reshape(ordinary.get(spec.name()).shape().asArray());
			}));
		return Stream.concat(odd, Stream.of(call(function, List.of()), call(function, List.of("", "")))).toList();
	}

	/** Makes a row for each mask, in which a step that does not count is zeros. */
	private Tensors call(GraphFunction function, List<String> masks) {
		long length = masks.isEmpty() ? 5 : masks.get(0).length();
		String all = String.join("", masks);
		return arguments(function, spec -> {
			long[] dims = switch (spec.name()) {
				case "ids" -> new long[] { masks.size(), length };
				case "state" -> new long[] { masks.size(), UNITS };
				default -> new long[] { masks.size(), length, spec.shape().get(2) };
			};
			long width = (dims.length == 3) ? dims[2] : 1;
			return Tensor.of(LongStream.range(0, Shape.of(dims).size()).mapToDouble(i -> {
				boolean counts = spec.name().equals("state") || all.charAt((int) (i / width)) == '1';
				int choices = spec.type().isInteger() ? WORDS - 1 : 1;
				return !counts ? 0
						: spec.type().isFloating() ? this.random.nextGaussian() : 1 + this.random.nextInt(choices);
			}).toArray()).cast(spec.type()).reshape(dims);
		});
	}

	private static Tensors arguments(GraphFunction function, Function<TensorSpec, Tensor> value) {
		Map<String, Tensor> values = new LinkedHashMap<>();
		function.signature().inputs().forEach(spec -> values.put(spec.name(), value.apply(spec)));
		return Tensors.of(values);
	}

	private static void assertSameOutcome(GraphFunction saved, GraphFunction faster, Tensors call) {
		List<Outcome> expected = outcomes(saved, call);
		List<Outcome> found = outcomes(faster, call);
		assertThatCode(
				() -> IntStream.range(0, expected.size()).forEach(i -> expected.get(i).isMatchedBy(found.get(i))))
			.as("%s", call)
			.doesNotThrowAnyException();
	}

	private static List<Outcome> outcomes(GraphFunction function, Tensors call) {
		try {
			Tensors answer = ((ManagedFunction) function).run(List.of(call), false, CallControl.NONE);
			return answer.names().stream().map(name -> new Outcome(answer.get(name), null)).toList();
		}
		catch (TfException failure) {
			return List.of(new Outcome(null, failure.code()));
		}
	}

	/** Returns the recurrent ops that ONNX Runtime runs for a call. */
	private static List<String> fusedOps(GraphFunction function, Tensors call) {
		try {
			return FUSED.matcher(((ManagedFunction) function).profile(call, Duration.ofMinutes(1)).toString())
				.results()
				.map(op -> op.group(1))
				.toList();
		}
		catch (TfException refused) {
			return List.of();
		}
	}

	private static Optimization report(GraphFunction function) {
		return ((Optimizable) function).optimization();
	}

}
