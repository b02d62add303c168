package io.tensorflux.acceptance;

import java.io.IOException;
import java.util.List;
import java.util.function.Supplier;

import org.junit.jupiter.api.Test;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;
import reactor.core.publisher.Flux;

import org.springframework.context.annotation.Import;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelRepository;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfFunction;
import io.tensorflux.TfInput;
import io.tensorflux.TracedFunction;
import io.tensorflux.reactive.TfOperators;

import static org.assertj.core.api.Assertions.assertThat;

/** Swaps a model under a {@code @TfFunction} that applies it. */
class ComposedSwapTests extends RepositoryTest {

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

	@Test
	void itPassesARefusedVersionOverAtStartUpAndBatchingIsJudgedForEachVersion() throws IOException {
		offer("times_2", 1);
		offer("wider", 2);
		startWithFunction();
		awaitServed("m", 1);
		keepCalling(() -> assertThat(
				this.app.http.post("/v1/models/plusOne:predict", "{\"instances\":[[1,2]]}").is(200).text())
			.containsAnyOf("[3.0,5.0]", "[1.0,1.0]"));
		Supplier<List<Tensors>> stream = () -> Flux.range(0, 600)
			.map(i -> Tensors.of("x", Tensor.of(new float[] { i, 0 })))
			.transform(TfOperators.infer(function()))
			.collectList()
			.block();
		assertThat(stream.get().get(599).single().toFloatArray()).containsExactly(1199, 1);
		this.app.http.get("/actuator/tensorflow/functions/plusOne").is(200, "proven");
		this.app.http.get("/actuator/tensorflow/functions/plusOne/graph?format=svg").is(200, "<svg");
		this.app.http.post("/actuator/tensorflow/functions/plusOne/profile", "").is(200, "m/matmul");
		offer("centred", 3);
		awaitServed("m", 3);
		assertThat(stream.get()).allSatisfy(row -> assertThat(row.single().toFloatArray()).containsExactly(1, 1));
	}

	@Import(Events.class)
	static class Composed {

		private final GraphFunction model;

		Composed(ModelRepository repository) {
			this.model = repository.model("m").function();

		}

		@TfFunction(exposed = true)
		Operand<TFloat32> plusOne(Ops tf, @TfInput(shape = { -1, 2 }) Operand<TFloat32> x) {

			return tf.math.add(this.model.apply(tf, x).get("y"), tf.constant(1f));
		}

	}

}
