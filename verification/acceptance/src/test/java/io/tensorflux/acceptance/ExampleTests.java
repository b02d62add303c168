package io.tensorflux.acceptance;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.tensorflow.Operand;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.stereotype.Component;
import org.springframework.stereotype.Service;

import io.tensorflux.Autodiff;
import io.tensorflux.Control;
import io.tensorflux.DType;
import io.tensorflux.DatasetOperand;
import io.tensorflux.Examples;
import io.tensorflux.FunctionSignature;
import io.tensorflux.GraphFunction;
import io.tensorflux.LoopOptions;
import io.tensorflux.ModelRepository;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfFunction;
import io.tensorflux.TfInput;
import io.tensorflux.TfModel;
import io.tensorflux.TfOperands;
import io.tensorflux.TfQueue;
import io.tensorflux.TfVariable;
import io.tensorflux.TracedFunction;
import io.tensorflux.autoconfigure.TensorfluxAutoConfiguration;
import io.tensorflux.files.FileScoring;
import io.tensorflux.files.ScoringProgress;
import io.tensorflux.reactive.TfClient;
import io.tensorflux.reactive.TfClients;
import io.tensorflux.reactive.TfVersion;
import io.tensorflux.test.FakeModel;
import io.tensorflux.test.TensorAssert;
import io.tensorflux.train.Checkpoints;
import io.tensorflux.train.Losses;
import io.tensorflux.train.Optimizer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

/** Runs the code in the README and the docs. */
class ExampleTests {

	private final TfContext context = TfContext.create();

	@AfterEach
	void close() {
		this.context.close();
	}

	@Component
	static class Classifier {

		private final GraphFunction model;

		Classifier(TfModel fashionMlp) {
			this.model = fashionMlp.function();
		}

		float[] scores(float[] pixels) {
			return this.model.call(Tensor.of(pixels, 1, 784)).single().toFloatArray();
		}

	}

	@Component
	static class Pricing {

		@TfFunction // registers a GraphFunction bean named "discount"
		Operand<TFloat32> discount(Ops tf, Operand<TFloat32> price, Operand<TFloat32> rate) {
			return tf.math.mul(price, tf.math.sub(tf.constant(1f), rate));
		}

		record Range(Operand<TFloat32> low, Operand<TFloat32> high) {
		}

		@TfFunction
		Range range(Ops tf, @TfInput(shape = -1) Operand<TFloat32> prices) {
			return new Range(tf.min(prices, tf.constant(0)), tf.max(prices, tf.constant(0)));
		}

		@TfFunction
		Operand<TFloat32> halve(Ops tf, Operand<TFloat32> x, Operand<TFloat32> limit, int maxRounds) {
			return Control.whileLoop(tf, x, (t, v) -> t.math.greater(v, limit),
					(t, v) -> t.math.mul(v, t.constant(0.5f)), LoopOptions.defaults().withMaxIterations(maxRounds));
		}

	}

	@Test
	void beans() {
		new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(TensorfluxAutoConfiguration.class))
			.withBean(Classifier.class)
			.withBean(Pricing.class)
			.withPropertyValues("tensorflux.models.fashion_mlp.location=../../testdata/models/fashion_mlp")
			.run(beans -> {
				assertThat(beans.getBean(Classifier.class).scores(new float[784])).hasSize(10);
				assertThat(beans.getBean("discount", GraphFunction.class)
					.call(Tensor.scalar(10f), Tensor.scalar(0.5f))
					.single()
					.toFloat()).isEqualTo(5);
				GraphFunction range = beans.getBean("range", GraphFunction.class);
				TracedFunction halve = beans.getBean("halve", TracedFunction.class);
				float high = range.call(Tensor.of(new float[] { 10, 20 })).get("high").toFloat();
				float small = halve.bind(100).call(Tensor.scalar(40f), Tensor.scalar(6f)).single().toFloat();
				assertThat(List.of(high, small)).containsExactly(20f, 5f);
			});
	}

	@Test
	void models() {
		Path folder = Path.of("../../testdata/models/two_in_two_out");
		try (TfContext context = TfContext.create()) {
			GraphFunction model = context.load(folder).function("serving_default");
			Tensors answer = model
				.call(Map.of("a", Tensor.of(new float[][] { { 1, 2 } }), "b", Tensor.of(new int[] { 3 })));
			assertThat(answer.get("sum").toFloatArray()).containsExactly(6);
		}
	}

	@Test
	void lambdasAndEagerScopes() {
		TfContext context = this.context;
		TracedFunction flatten = context.define("flatten").input("x", DType.FLOAT32, -1, 28, 28).body((tf, in) -> {
			Operand<TFloat32> x = in.get("x");
			return tf.reshape(x, TfOperands.shape(tf, TfOperands.dim(tf, x, 0), 784));
		});
		Tensor rows = context
			.eager(tf -> flatten.apply(tf, TfOperands.constant(tf, Tensor.zeros(DType.FLOAT32, 2, 28, 28))))
			.single();
		assertThat(rows.shape()).isEqualTo(Shape.of(2, 784));
	}

	@Test
	void training(@TempDir Path folder) {
		TfContext context = this.context;
		TfVariable<TFloat32> slope = context.variable("slope", TFloat32.class, Tensor.scalar(0f));
		Optimizer adam = Optimizer.adam(List.of(slope), 0.1).withGlobalClipNorm(5);
		TracedFunction predict = context.define("predict")
			.input("x", DType.FLOAT32, -1)
			.body((tf, in) -> tf.math.mul(slope.read(tf), in.get("x")));
		TracedFunction fit = context.define("fit").input("x").input("y").body((tf, in) -> {
			Operand<TFloat32> loss = Losses.meanSquaredError(tf, in.get("y"), predict.apply(tf, in.get("x")).get(0));
			adam.minimize(tf, loss);
			return loss;
		});

		Checkpoints checkpoints = Checkpoints.of(folder.resolve("checkpoints"), context);
		checkpoints.restore(); // if there is one
		for (int step = 0; step < 200; step++) {
			fit.call(Tensor.of(new float[] { 1, 2 }), Tensor.of(new float[] { 3, 6 }));
		}
		checkpoints.save();
		Path version = context.export(folder.resolve("models/line"), predict); // models/line/1
		assertThat(context.load(version).function().call(Tensor.of(new float[] { 10 })).single().toFloat())
			.isCloseTo(30, within(0.1f));
		Tensors slopes = context.eager(tf -> {
			Operand<TFloat32> x = tf.constant(3f);
			Operand<TFloat32> first = Autodiff.gradient(tf, tf.math.mul(x, tf.math.square(x)), x);
			return List.of(first, Autodiff.gradient(tf, first, x)); // 27 and 18
		});
		assertThat(slopes.values()).containsExactly(Tensor.scalar(27f), Tensor.scalar(18f));
	}

	@Test
	void data() {
		TfContext context = this.context;
		String file = "../../testdata/reference/examples.tfrecord";
		TracedFunction parse = context.define("parse")
			.input("record")
			.body((tf, in) -> Examples.parse(tf, in.get("record"), TensorSpec.of("point", DType.FLOAT32, 2)));
		TracedFunction points = context.define("points")
			.input("file")
			.body((tf, in) -> DatasetOperand.tfRecords(tf, in.get("file")).map(tf, parse).batch(tf, 32));

		for (Tensors batch : points.dataset(Tensor.scalar(file))) {
			assertThat(batch.get("point").dim(1)).isEqualTo(2);
		}
		TfQueue readings = context.queue("readings", 100, TensorSpec.of("value", DType.FLOAT32));
		GraphFunction meanOfTwo = context.define("meanOfTwo")
			.body((tf, in) -> tf.math.mean(readings.dequeueMany(tf, 2).get(0), tf.constant(0)));

		readings.enqueue(Tensors.of("value", Tensor.scalar(1f)));
		readings.enqueue(Tensors.of("value", Tensor.scalar(3f)), Duration.ofSeconds(1));
		assertThat(meanOfTwo.call().single().toFloat()).isEqualTo(2);
	}

	@TfClient("payment_risk")
	interface RiskModel {

		record Payment(float amount, String country, long cardAgeDays, float[] history, boolean online) {
		}

		record Risk(float probability, boolean flagged, @TfVersion long version) {
		}

		Risk score(Payment payment);

		Flux<Risk> score(Flux<Payment> payments);

	}

	@Test
	void fakesOfClients() {
		FakeModel fake = FakeModel.ofClient(RiskModel.class,
				row -> Tensors.of("probability", Tensor.of(new float[] { 0.5f }), "flagged", row.get("online")));
		assertThat(TfClients.create(RiskModel.class, fake.model())
			.score(new RiskModel.Payment(1, "DE", 2, new float[3], true))).isEqualTo(new RiskModel.Risk(0.5f, true, 1));
	}

	@Test
	void fakes() {
		FakeModel fake = FakeModel.of("doubler",
				new FunctionSignature(List.of(TensorSpec.of("x", DType.FLOAT32, -1)),
						List.of(TensorSpec.of("y", DType.FLOAT32, -1))),
				inputs -> Tensors.of("y", Tensor.of(new float[] { 42 })));
		new ApplicationContextRunner().withUserConfiguration(App.Base.class)
			.withBean(FakeModel.class, () -> fake)
			.run(beans -> {
				Tensor answer = beans.getBean(ModelRepository.class)
					.model("doubler")
					.function()
					.call(Tensor.of(new float[] { 1 }))
					.single();
				TensorAssert.assertThat(answer)
					.hasType(DType.FLOAT32)
					.hasShape(-1)
					.isCloseTo(Tensor.of(new float[] { 42 }), 1e-6);
			});
	}

	@TfClient("payment_risk")
	interface Risks {

		record Payment(float amount, String country, long cardAgeDays, float[] history, boolean online) {
		}

		record Risk(float probability, boolean flagged) {
		}

		Risk score(Payment payment);

		Flux<Risk> score(Flux<Payment> payments); // batched for you, and in order

	}

	@Service
	record Checkout(Risks risks) {

		boolean accepts(Risks.Payment payment) {
			return !this.risks.score(payment).flagged();
		}

		Mono<Long> countFlagged(Flux<Risks.Payment> payments) {
			return this.risks.score(payments).filter(Risks.Risk::flagged).count();
		}

	}

	@Test
	void theReadmesClient() {
		Checkout checkout = new Checkout(TfClients.create(Risks.class,
				this.context.load(Path.of("../../testdata/models/payment_risk")).function()));
		// Python flags the first row of testdata/golden/payment_risk.json, and not the
		// second.
		JsonNode golden = JsonMapper.shared()
			.readTree(Path.of("../../testdata/golden/payment_risk.json"))
			.at("/request/inputs/history");
		Risks.Payment flagged = new Risks.Payment(12.5f, "DE", 30,
				JsonMapper.shared().convertValue(golden.get(0), float[].class), true);
		Risks.Payment fine = new Risks.Payment(980, "XX", 2000,
				JsonMapper.shared().convertValue(golden.get(1), float[].class), false);
		assertThat(List.of(checkout.accepts(flagged), checkout.accepts(fine))).containsExactly(false, true);
		assertThat(checkout.countFlagged(Flux.just(flagged, fine, flagged)).block()).isEqualTo(2);
	}

	@Test
	void files(@TempDir Path folder) {
		Path input = Path.of("../../testdata/tables/clean.csv");
		Path output = folder.resolve("german.parquet");
		new ApplicationContextRunner().withUserConfiguration(App.Base.class)
			.withPropertyValues("tensorflux.models.payment_risk.location=../../testdata/models/payment_risk")
			.run(beans -> {
				TfModel paymentRisk = beans.getBean(TfModel.class);
				FileScoring scoring = FileScoring.of(paymentRisk.function()).withColumns("history", "history_*");
				Mono<ScoringProgress> job = scoring.read(input)
					.filter(row -> "DE".equals(row.get("country")))
					.transform(scoring.score())
					.as(scoring.write(output));

				assertThat(job.block().scored()).isPositive()
					.isEqualTo(Files.readAllLines(input).stream().filter(line -> line.contains(",DE,")).count());
			});
	}

}
