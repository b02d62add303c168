package io.tensorflux.monitoring.internal;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

import io.micrometer.core.instrument.Gauge;
import org.junit.jupiter.api.Test;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.UnknownNameException;
import io.tensorflux.monitoring.spi.DriftOptions;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.spi.Lease;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class ModelDriftTests extends MonitoredModelTest {

	private void startWatching() throws IOException {
		copy("echo_str", 1, Map.of());
		start(all -> all.enableDrift("m", new DriftOptions(1000, Set.of("y"), Set.of())));
	}

	/** Sends 2,000 rows without a batch axis, as a stream does. */
	private void stream(Supplier<String> word) {
		List<CallInput> rows = Stream.generate(() -> CallInput.row(Tensors.of("x", Tensor.scalar(word.get()))))
			.limit(2000)
			.toList();
		Invoker.of(this.context).prepare(CallTarget.of(model()), CallOptions.streamed(), version -> rows).await();
	}

	private List<Double> scores() {
		return this.meters.find("tensorflux.drift").gauges().stream().map(Gauge::value).toList();
	}

	@Test
	void driftIsAGaugeThatGoesWithItsVersion() throws IOException {
		startWatching();
		Random random = new Random(1);
		stream(() -> "w" + random.nextInt(5));
		soon().untilAsserted(() -> assertThat(scores()).singleElement().matches(score -> score < 0.1));
		stream(() -> "other");
		soon().until(() -> this.meters.get("tensorflux.drift")
			.tags("model", "m", "version", "1", "function", "serving_default", "side", "input", "feature", "x")
			.gauge()
			.value() > 1);
		assertThat(this.monitoring.driftOf("m")).singleElement().satisfies(report -> {
			assertThat(report.baseline()).isEqualTo("first traffic");
			assertThat(report.features()).containsOnlyKeys("input x");
		});
		assertThatThrownBy(() -> this.monitoring.rolloutOf("m")).isInstanceOf(UnknownNameException.class)
			.hasMessageContaining("rollout.strategy=shadow");
		copy("echo_str", 2, Map.of());
		soon().until(() -> scores().isEmpty());
		assertThat(this.monitoring.driftOf("m")).isEmpty();
	}

	@Test
	void aLongVectorThatItemsShareIsOneRowWithOrWithoutABatchAxis() {
		FeatureSet<Sketch> features = new FeatureSet<>(List.of(TensorSpec.of("user", DType.FLOAT32, 64)), List.of(),
				feature -> new Sketch());
		features.add(Tensors.of("user", Tensor.of(new float[64])), ObservedCall.NONE);
		features.add(Tensors.of("user", Tensor.of(new float[64], 1, 64)), ObservedCall.NONE);
		assertThat(features.sinks.values()).extracting(Sketch::count).containsExactly(2L, 2L);
	}

	@Test
	void aVersionThatIsLoadedAgainKeepsItsGaugeWhenTheOldCopyIsFreed() throws IOException {
		startWatching();
		stream(() -> "old");
		soon().until(() -> scores().equals(List.of(0.0)));
		Lease<GraphFunction> oldCopy = CallTarget.of(model()).lease();
		this.repository.reload("m");
		stream(() -> "new");
		stream(() -> "newer");
		soon().until(() -> scores().stream().anyMatch(score -> score > 1));
		oldCopy.close();
		soon().untilAsserted(() -> {
			assertThat(this.monitoring.driftOf("m")).hasSize(1);
			assertThat(scores()).singleElement().matches(score -> score > 1);
		});
	}

}
