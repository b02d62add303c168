package io.tensorflux.explain.spi;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;

import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.DType;
import io.tensorflux.Examples;
import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.internal.support.MadeUpInputs;
import io.tensorflux.serving.Explanation;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.DeclaredSignature;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.spi.ManagedContext;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

class ExplainerTests {

	private static final Path TESTDATA = Path.of("../../testdata");

	@AutoClose
	private final TfContext context = TfContext.create();

	private final AtomicInteger rowsRun = new AtomicInteger();

	private final AtomicInteger largestBatch = new AtomicInteger();

	ExplainerTests() {
		ManagedContext.of(this.context).addListener(new CallListener() {
			@Override
			public void batched(FunctionId id, int rows) {
				ExplainerTests.this.rowsRun.addAndGet(rows);
				ExplainerTests.this.largestBatch.accumulateAndGet(rows, Math::max);
			}
		});
	}

	@ParameterizedTest
	@CsvSource({ "lookups/fraud,fraud,7", "models/payment_risk,twelve_features,4095",
			"models/payment_risk,twenty_features,4080" })
	void agreesWithTheSumOverAllSubsetsInPython(String model, String name, int mixtures) {
		GraphFunction function = load(model);
		JsonNode python = JsonMapper.shared().readTree(TESTDATA.resolve("explanations/shapley.json")).get(name);
		Function<String, Tensors> read = key -> Explainer.readBaseline(
				JsonBody.of(JsonMapper.shared().writeValueAsBytes(python.get(key))),
				InputSpecs.of(function.signature().inputs()));
		Explanation<Tensors> found = explain(function, read.apply("row"), read.apply("baseline"));

		assertThat(this.rowsRun).hasValue(mixtures + 2);
		assertThat(found.value()).isCloseTo(python.get("value").asDouble(), within(1e-6));
		assertThat(found.baselineValue()).isCloseTo(python.get("baseline_value").asDouble(), within(1e-6));
		assertThat(found.attributions()).containsOnlyKeys(python.get("attributions").propertyNames());
		assertThat(found.errors()).hasSize(name.equals("twenty_features") ? 20 : 0);
		double squares = 0;
		for (Map.Entry<String, Double> share : found.attributions().entrySet()) {
			double error = found.errors().getOrDefault(share.getKey(), 0.0);
			double miss = share.getValue() - python.get("attributions").get(share.getKey()).asDouble();
			assertThat(Math.abs(miss)).as(share.getKey()).isLessThan(1e-6 + 4 * error);
			squares += (error > 0) ? miss * miss / (error * error) : 1;
		}
		assertThat(squares / found.attributions().size()).as("the stated errors are of the true size")
			.isBetween(0.3, 3.0);
		explain(function, read.apply("row"), read.apply("baseline")).attributions()
			.forEach((feature, again) -> assertThat(again).isCloseTo(found.attributions().get(feature), within(1e-6)));
	}

	@Test
	void aVectorOfUpTo64ValuesHasAFeatureForEachAndEqualOnesNeedNoRuns() {
		GraphFunction sum = onRows((tf, x) -> tf.reduceSum(x, tf.constant(1)));
		float[] values = new float[64];
		values[5] = 3;
		assertThat(explain(sum, x(values), x(new float[64])).attributions()).hasSize(64)
			.contains(entry("x[5]", 3.0), entry("x[6]", 0.0));
		assertThat(this.rowsRun).as("the two rows, before and after").hasValue(4);
		assertThat(explain(sum, x(1, 2), x(1, 2)).attributions()).containsOnly(entry("x[0]", 0.0), entry("x[1]", 0.0));
		assertThat(explain(sum, x(Arrays.copyOf(values, 65)), x(new float[65])).attributions())
			.containsOnly(entry("x", 3.0));
	}

	@Test
	void anInputWhoseLengthsDifferIsOneFeature() {
		GraphFunction weighed = this.context.define("weighed")
			.input("x", DType.FLOAT32, -1, -1)
			.input("w", DType.FLOAT32, -1)
			.body((tf, in) -> tf.math.mul(tf.reduceSum(in.<TFloat32>get(0), tf.constant(1)), in.<TFloat32>get(1)));
		assertThat(explain(weighed, x(1, 2, 3).with("w", Tensor.scalar(3f)), x(2).with("w", Tensor.scalar(1f)))
			.attributions()).containsOnly(entry("x", 8.0), entry("w", 8.0));
	}

	@Test
	void aRaggedInputIsOneFeature() {
		InputSpecs inputs = new InputSpecs(
				List.of(TensorSpec.of("lists", DType.FLOAT32, -1, -1, -1), TensorSpec.of("x", DType.FLOAT32, -1, 1)),
				Set.of(), Set.of("lists"));
		GraphFunction counts = ManagedContext.of(this.context)
			.javaFunction(FunctionId.traced("counts"),
					new DeclaredSignature(inputs, List.of(TensorSpec.of("y", DType.FLOAT32, -1))), given -> Tensors
						.of("y", Tensor.of(new float[] { given.get("lists").size() + given.get("x").toFloat() })));
		assertThat(explain(counts, x(9).with("lists", Tensor.ragged(new float[][] { { 1, 2, 3 }, { 4 } })),
				x(1).with("lists", Tensor.of(new float[][] { { 1 } })))
			.attributions()).containsExactly(entry("x", 8.0), entry("lists", 3.0));
	}

	@Test
	void anOnnxModelIsExplainedAlike() {
		GraphFunction dense = load("onnx/dense");
		Tensors zeros = Tensors.of("x", Tensor.zeros(DType.FLOAT32, 4, 6));
		Explanation<Tensors> found = explain(dense, MadeUpInputs.shapedLike(zeros, new byte[0]), zeros);
		assertThat(found.attributions()).containsOnlyKeys("x");
		assertThat(found.baselineValue())
			.isCloseTo(dense.call(zeros.map(Rows::asBatch)).single().toDoubleArray()[found.index()], within(1e-6));
	}

	@Test
	void anInputWithoutABatchAxisIsMixedToo() {
		GraphFunction ranker = this.context.define("ranker")
			.input("user", DType.FLOAT32, 2)
			.input("x", DType.FLOAT32, -1, 2)
			.body((tf, in) -> tf.reduceSum(tf.math.mul(in.<TFloat32>get(0), in.<TFloat32>get(1)), tf.constant(1)));
		assertThat(explain(ranker, x(2, 1).with("user", Tensor.of(new float[] { 3, 5 })),
				x(0, 1).with("user", Tensor.of(new float[2])))
			.attributions())
			.allSatisfy((feature, share) -> assertThat(share).isCloseTo(
					Map.of("user[0]", 3.0, "user[1]", 5.0, "x[0]", 3.0, "x[1]", 0.0).get(feature), within(1e-9)));
	}

	@Test
	void rowsThatAffectEachOtherRunOneByOne() {
		GraphFunction running = onRows((tf, x) -> tf.math.cumsum(tf.reduceSum(x, tf.constant(1)), tf.constant(0)));
		assertThat(explain(running, x(1, 4), x(0, 2)).attributions()).containsExactly(entry("x[1]", 2.0),
				entry("x[0]", 1.0));
		assertThat(this.largestBatch).hasValue(1);
	}

	@Test
	void theFeaturesOfAnExampleAreMixed() {
		GraphFunction parser = this.context.define("parser").input("examples", DType.STRING, -1).body((tf, in) -> {
			Map<String, Operand<?>> features = Examples.parse(tf, in.get(0), TensorSpec.of("a", DType.FLOAT32),
					TensorSpec.of("b", DType.FLOAT32));
			return tf.math.sub(tf.dtypes.cast(features.get("a"), TFloat32.class),
					tf.dtypes.cast(features.get("b"), TFloat32.class));
		});
		BiFunction<Float, Float, Tensors> example = (a, b) -> Tensors.of("examples",
				Tensor.ofByteString(Examples.encode(Tensors.of("a", Tensor.scalar(a), "b", Tensor.scalar(b)))));
		assertThat(explain(parser, example.apply(5f, 3f), example.apply(1f, 1f)).attributions())
			.containsExactly(entry("a", 4.0), entry("b", -2.0));
	}

	@Test
	void theHighestElementIsExplainedUnlessAnotherIsChosen() {
		GraphFunction squares = onRows((tf, x) -> tf.math.square(x));
		assertThat(explain(squares, x(1, 3), x(0, 0))).extracting(Explanation::index, Explanation::attributions)
			.containsExactly(1, Map.of("x[0]", 0.0, "x[1]", 9.0));
		assertThat(explain(squares, List.of(x(1, 3)), x(0, 0), new ExplainedValue(null, 0), Duration.ZERO).get(0)
			.get()
			.value()).isEqualTo(1);
		assertThatThrownBy(
				explain(squares, List.of(x(1, 3)), x(0, 0), new ExplainedValue(null, 2), Duration.ZERO).get(0)::get)
			.hasMessageContaining("none has the index 2");
		assertThatThrownBy(() -> Explainer.check(squares, new ExplainedValue("typo", null)))
			.hasMessageContaining("'typo'");
	}

	@ParameterizedTest
	@ValueSource(booleans = { false, true })
	void aMixtureWithoutAValueFailsOnlyItsOwnRow(boolean fails) {
		GraphFunction root = onRows((tf, x) -> {
			Operand<TFloat32> y = tf.math.sqrt(tf.reduceProd(x, tf.constant(1)));
			return fails ? tf.debugging.checkNumerics(y, "negative") : y;
		});
		List<Tensors> rows = IntStream.range(0, 200).mapToObj(i -> (i == 100) ? x(-1, -1) : x(i * i, 1)).toList();
		List<Supplier<Explanation<Tensors>>> results = explain(root, rows, x(4, 4), ExplainedValue.USUAL,
				Duration.ZERO);
		assertThatThrownBy(results.remove(100)::get).isInstanceOf(InvalidInputException.class)
			.hasMessageContainingAll("a mixture of the row and the baseline", fails ? "negative" : "is NaN");
		for (int i = 0; i < 199; i++) {
			assertThat(results.get(i).get().attributions().get("x[0]")).isCloseTo(1.5 * (i + i / 100) - 3,
					within(1e-3));
		}
	}

	@Test
	void statefulAndRandomFunctionsAreRefusedBeforeTheyRun() {
		Invoker.of(this.context).configure(name -> new BatchOptions(false, 256, 1 << 20, 64, true, Duration.ZERO));
		GraphFunction stateful = this.context.load(TESTDATA.resolve("ordinary/resettable")).function("bump");
		GraphFunction noisy = onRows((tf, x) -> tf.math.add(x, tf.random.randomUniform(tf.shape(x), TFloat32.class)));
		assertThatThrownBy(() -> explain(stateful, x(1), x(0))).hasMessageContainingAll("stateful", "VariableOp");
		assertThatThrownBy(() -> explain(noisy, x(1), x(0))).hasMessageContainingAll("stateful", "RandomUniform");
		assertThat(this.rowsRun).hasValue(0);
	}

	@Test
	void javaCodeIsExplainedAgainIfItChangedOnceAndRefusedIfItKeepsChanging() {
		AtomicInteger calls = new AtomicInteger();
		GraphFunction swapped = inJava(x -> (calls.incrementAndGet() > 3) ? 10 * (x[0] + x[1]) : x[0] + x[1]);
		assertThat(explain(swapped, x(1, 2), x(0, 0)).attributions()).containsOnly(entry("x[0]", 10.0),
				entry("x[1]", 20.0));
		assertThatThrownBy(() -> explain(inJava(x -> (float) calls.incrementAndGet()), x(1, 2), x(0, 0)))
			.hasMessageContaining("keeps changing");
	}

	@Test
	void tooManyFeaturesAreRefused() {
		float[] ones = new float[64];
		Arrays.fill(ones, 1);
		List<String> names = IntStream.range(0, 17).mapToObj(i -> "x" + i).toList();
		Tensors row = Tensors.of(names, Collections.nCopies(17, Tensor.of(ones)));
		GraphFunction wide = ManagedContext.of(this.context)
			.javaFunction(FunctionId.traced("wide"),
					new DeclaredSignature(
							InputSpecs
								.of(names.stream().map(name -> TensorSpec.of(name, DType.FLOAT32, -1, 64)).toList()),
							List.of(TensorSpec.of("y", DType.FLOAT32, -1))),
					inputs -> Tensors.of("y", Tensor.of(new float[1])));
		assertThatThrownBy(() -> explain(wide, row, row.map(input -> Tensor.of(new float[64]))))
			.hasMessageContaining("1088 features, and the limit is 1024");
	}

	@Test
	void mixturesLeaveSetsOfInputsForOrdinaryCalls() {
		List<String> names = IntStream.range(0, 10).mapToObj(i -> "x" + i).toList();
		GraphFunction count = ManagedContext.of(this.context)
			.javaFunction(FunctionId.traced("count"),
					new DeclaredSignature(
							new InputSpecs(names.stream().map(name -> TensorSpec.of(name, DType.FLOAT32, -1)).toList(),
									Set.copyOf(names), Set.of()),
							List.of(TensorSpec.of("y", DType.FLOAT32, -1))),
					inputs -> Tensors.of("y", Tensor.of(new float[] { inputs.size() })));
		BiFunction<Integer, Integer, Tensors> given = (from, to) -> Tensors.of(names.subList(from, to),
				Collections.nCopies(to - from, Tensor.scalar(1f)));
		assertThatThrownBy(() -> explain(count, given.apply(0, 1), given.apply(0, 10))).hasMessageContainingAll("x9",
				"Give them in both");
		assertThat(explain(count, given.apply(0, 1), given.apply(0, 8)).attributions().get("x7")).isCloseTo(-1,
				within(1e-9));
		assertThat(explain(count, given.apply(0, 3), given.apply(0, 1)).attributions()).containsEntry("x2", 1.0);
		assertThatThrownBy(() -> explain(count, given.apply(0, 8), given.apply(0, 10)))
			.hasMessageContaining("[x8, x9]");
	}

	@Test
	void mixturesCopyOnlyTheExplainedOutput() {
		AtomicInteger large = new AtomicInteger();
		CallInput row = CallInput.row(x(1, 2, 3, 4))
			.withOutputCheck(size -> large.addAndGet((size.bytes() >= 1 << 20) ? 1 : 0));
		List<Explanation<Tensors>> found = new ArrayList<>();
		Explainer.of(load("ranking/encoder"), x(0, 0, 0, 0), new ExplainedValue("embedding", 0))
			.explainAll(List.of(row), CallOptions.streamed(), System.nanoTime(), found::add);
		assertThat(found.get(0).attributions().get("x[3]")).isCloseTo(4, within(1e-9));
		assertThat(large).as("the row and the baseline").hasValueLessThanOrEqualTo(2);
	}

	@Test
	void noInterceptorHearsOfItAndSingleCallsPassItUntilItsDeadline() {
		Invoker invoker = Invoker.of(this.context);
		invoker.configure(name -> new BatchOptions(true, 1, 1 << 20, 1, true, Duration.ZERO));
		AtomicInteger heard = new AtomicInteger();
		invoker.addInterceptor((function, inputs, options) -> result -> heard.incrementAndGet());
		GraphFunction slow = inJava(x -> {
			LockSupport.parkNanos(20_000_000);
			return x[0];
		});
		Tensors row = x(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12);
		List<Tensors> rows = Collections.nCopies(1000, row);
		AtomicReference<Throwable> ending = new AtomicReference<>();
		Thread explaining = new Thread(
				() -> explain(slow, rows, x(new float[12]), ExplainedValue.USUAL, Duration.ZERO));
		explaining.setUncaughtExceptionHandler((thread, failure) -> ending.set(failure));
		explaining.start();
		await().until(() -> this.rowsRun.get() > 4);
		invoker.prepare(CallTarget.of(slow), CallOptions.single(), version -> List.of(CallInput.row(row)))
			.await()
			.only()
			.get();
		assertThat(this.rowsRun).hasValueLessThan(4096);
		assertThat(heard).hasValue(1);
		explaining.interrupt();
		await().untilAsserted(() -> assertThat(ending.get()).hasMessageContaining("cancelled"));
		assertThatThrownBy(() -> explain(slow, rows, x(new float[12]), ExplainedValue.USUAL, Duration.ofMillis(200)))
			.hasMessageContaining("deadline of 200 ms");
	}

	private GraphFunction load(String model) {
		return this.context.load(TESTDATA.resolve(model)).function();
	}

	private GraphFunction onRows(BiFunction<Ops, Operand<TFloat32>, Operand<?>> body) {
		return this.context.define("f").input("x", DType.FLOAT32, -1, -1).body((tf, in) -> body.apply(tf, in.get(0)));
	}

	private GraphFunction inJava(Function<float[], Float> body) {
		return ManagedContext.of(this.context)
			.javaFunction(FunctionId.traced("java"),
					new DeclaredSignature(InputSpecs.of(List.of(TensorSpec.of("x", DType.FLOAT32, -1, -1))),
							List.of(TensorSpec.of("y", DType.FLOAT32, -1))),
					inputs -> Tensors.of("y", Tensor.of(new float[] { body.apply(inputs.single().toFloatArray()) })));
	}

	private static Tensors x(float... values) {
		return Tensors.of("x", Tensor.of(values));
	}

	/** Also checks that the attributions add up. */
	private static Explanation<Tensors> explain(GraphFunction function, Tensors row, Tensors baseline) {
		Explanation<Tensors> found = explain(function, List.of(row), baseline, ExplainedValue.USUAL, Duration.ZERO)
			.get(0)
			.get();
		assertThat(found.attributions().values().stream().mapToDouble(share -> share).sum())
			.isCloseTo(found.value() - found.baselineValue(), within(1e-12));
		return found;
	}

	private static List<Supplier<Explanation<Tensors>>> explain(GraphFunction function, List<Tensors> rows,
			Tensors baseline, ExplainedValue value, Duration deadline) {
		List<Supplier<Explanation<Tensors>>> results = new ArrayList<>();
		Explainer.of(function, baseline, value)
			.explain(rows.stream().map(CallInput::row).toList(), CallOptions.streamed().withDeadline(deadline),
					System.nanoTime(), results::add);
		return results;
	}

}
