package io.tensorflux.acceptance;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;

import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Import;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;
import reactor.core.publisher.Flux;

import io.tensorflux.ConfigurationException;
import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelRepository;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfFunction;
import io.tensorflux.TfInput;
import io.tensorflux.TfVariable;
import io.tensorflux.TracedFunction;
import io.tensorflux.reactive.TfOperators;
import io.tensorflux.spi.ManagedContext;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

/** Swaps a model under a function that applies it. */
class ComposedSwapTests extends RepositoryTest {

	private static final Tensor ROW = Tensor.of(new float[] { 1, 2 }, 1, 2);

	private void offer(String model, int version) throws IOException {
		Models.copy("../tuning/" + model, this.root.resolve("m/" + version));
	}

	private void startWithFunction() {
		this.app = new App("reactive", Composed.class, "tensorflux.repository.path=" + this.root,
				"tensorflux.repository.poll-interval=20ms", "tensorflux.repository.quiet-period=250ms",
				"tensorflux.batching.enabled=true", "management.endpoint.tensorflow.access=unrestricted");
	}

	private TracedFunction function() {
		return this.app.bean(TfContext.class).function("plusOne");
	}

	private float[] answer() {
		return function().call(ROW).single().toFloatArray();
	}

	@Test
	void itFollowsSwapsWithoutAFailedCallAndTheOldVersionIsFreed() throws IOException {
		offer("times_2", 1);
		startWithFunction();
		ManagedContext context = ManagedContext.of(this.app.bean(TfContext.class));
		assertThat(answer()).containsExactly(3, 5);
		long live = context.liveObjects();
		keepCalling(() -> assertThat(answer()).isIn(new float[] { 3, 5 }, new float[] { 4, 7 }));
		keepCalling(() -> assertThat(
				this.app.http.post("/v1/models/plusOne:predict", "{\"instances\":[[1,2]]}").is(200).text())
			.containsAnyOf("[3.0,5.0]", "[4.0,7.0]"));
		Composed.THREADS.clear();

		offer("times_3", 2);
		awaitServed("m", 2);
		assertThat(answer()).containsExactly(4, 7);
		assertThat(Composed.THREADS).singleElement().asString().startsWith("tensorflux-load");

		offer("wider", 3);
		awaitRefused("m", 3, "break the function 'plusOne'");
		assertThat(answer()).containsExactly(4, 7);
		await().untilAsserted(() -> assertThat(context.liveObjects()).isEqualTo(live));
		assertThat(function().traces()).hasSize(1);
	}

	@Test
	void aVersionThatFailsOnlyWhenItRunsIsRefusedToo() throws IOException {
		offer("times_2", 1);
		startWithFunction();
		answer();
		Models.export(this.root.resolve("m/2"), context -> Map.of("serving_default", context.define("picky")
			.input("x", DType.FLOAT32, -1, 2)
			.body((tf, in) -> Map.of("y",
					tf.debugging.checkNumerics(tf.math.sqrt(tf.math.neg(in.<TFloat32>get(0))), "positive input")))));
		awaitRefused("m", 2, "positive input");
		assertThat(answer()).containsExactly(3, 5);
	}

	@Test
	void afterARestartTheRefusedVersionIsPassedOverAgain() throws IOException {
		offer("times_2", 1);
		offer("wider", 2);
		startWithFunction();
		assertThat(answer()).containsExactly(3, 5);
		awaitServed("m", 1);
	}

	@Test
	void batchingIsJudgedAgainForEachVersion() throws IOException {
		offer("times_2", 1);
		startWithFunction();
		Supplier<List<Tensors>> stream = () -> Flux.range(0, 600)
			.map(i -> Tensors.of("x", Tensor.of(new float[] { i, 0 })))
			.transform(TfOperators.infer(function()))
			.collectList()
			.block();
		assertThat(stream.get().get(599).single().toFloatArray()).containsExactly(1199, 1);
		this.app.http.get("/actuator/tensorflow/functions/plusOne").is(200, "proven");
		this.app.http.get("/actuator/tensorflow/functions/plusOne/graph?format=svg").is(200, "<svg");
		this.app.http.post("/actuator/tensorflow/functions/plusOne/profile", "").is(200, "m/matmul");
		offer("centred", 2);
		awaitServed("m", 2);
		assertThat(stream.get()).allSatisfy(row -> assertThat(row.single().toFloatArray()).containsExactly(1, 1));
	}

	@Test
	void eachExportIsLoadedUnderTheSameName() {
		start("none");
		TfContext context = this.app.bean(TfContext.class);
		TfVariable<TFloat32> value = context.variable("value", TFloat32.class, Tensor.scalar(0f));
		TracedFunction read = context.define("read").body((tf, in) -> value.read(tf));
		for (int round = 1; round <= 4; round++) {
			value.assign(Tensor.scalar((float) round));
			Path version = context.export(this.scratch.resolve("tuned"), read);
			assertThat(repository().load("by version", version).function().call().single().toFloat()).isEqualTo(round);
			assertThat(repository().load("by folder", version.getParent()).function().call().single().toFloat())
				.isEqualTo(round);
			assertThat(repository().load("by both", (round % 2 == 0) ? version.getParent() : version).versions())
				.extracting(ModelVersion::version)
				.containsExactly((long) round);
		}
		assertThatExceptionOfType(ConfigurationException.class)
			.isThrownBy(() -> repository().load("by folder", Models.TESTDATA.resolve("echo_f32")));
	}

	@Import(Events.class)
	static class Composed {

		static final List<String> THREADS = new CopyOnWriteArrayList<>();

		private final GraphFunction model;

		Composed(ModelRepository repository) {
			this.model = repository.model("m").function();

		}

		@TfFunction(exposed = true)
		Operand<TFloat32> plusOne(Ops tf, @TfInput(shape = { -1, 2 }) Operand<TFloat32> x) {
			THREADS.add(Thread.currentThread().getName());
			return tf.math.add(this.model.apply(tf, x).get("y"), tf.constant(1f));
		}

	}

}
