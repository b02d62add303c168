package io.tensorflux.kafka;

import java.util.function.Consumer;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import org.tensorflow.types.TInt32;

import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.TfContext;
import io.tensorflux.kafka.spi.KafkaPipelines;
import io.tensorflux.kafka.spi.PipelineOptions;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.repository.spi.RepositoryOptions;
import io.tensorflux.serving.spi.HealthCheck;
import io.tensorflux.serving.spi.ModelCatalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** Pipelines on the shared broker, with the function {@code twice} and a repository. */
final class RunningPipelines implements AutoCloseable {

	final TfContext context = TfContext.create();

	final ManagedRepository repository = ManagedRepository.create(this.context,
			new RepositoryOptions(Duration.ZERO, Duration.ZERO, 0), ModelOptions.DEFAULTS);

	final MeterRegistry meters = new SimpleMeterRegistry();

	private final KafkaPipelines pipelines;

	RunningPipelines(PipelineOptions options) {
		this(Map.of(), Map.of(), options);
	}

	RunningPipelines(Map<String, Object> consumer, Map<String, Object> producer, PipelineOptions options) {
		this(consumer, producer, options, running -> {
		});
	}

	RunningPipelines(Map<String, Object> consumer, Map<String, Object> producer, PipelineOptions options,
			Consumer<RunningPipelines> beforeStart) {
		beforeStart.accept(this);
		GraphFunction twice = this.context.define("twice")
			.input("x", DType.INT32, -1)
			.body((tf, in) -> tf.math.add(in.<TInt32>get(0), in.<TInt32>get(0)));

		this.pipelines = KafkaPipelines.of(List.of(options), this.context,
				ModelCatalog.of(this.repository, name -> true, () -> List.of(twice)),
				new DefaultKafkaConsumerFactory<>(onBroker(consumer)),
				new DefaultKafkaProducerFactory<>(onBroker(producer)));
		this.pipelines.bindTo(this.meters);
		this.pipelines.start();
	}

	/** Doubles the numbers of NAME.in into NAME.out, with NAME.dead for bad records. */
	static RunningPipelines start(String name, boolean exactlyOnce, Map<String, Object> producer) {
		return new RunningPipelines(Map.of(), producer, options(name, "twice", name + ".dead", exactlyOnce, true));
	}

	static PipelineOptions options(String name, String model, String deadLetter, boolean exactlyOnce,
			boolean readCommitted) {
		return new PipelineOptions(name, model, "serving_default", name + ".in", name + ".out", deadLetter, exactlyOnce,
				readCommitted, 1, false, null);
	}

	private static Map<String, Object> onBroker(Map<String, Object> settings) {
		Map<String, Object> all = new HashMap<>(settings);
		all.put("bootstrap.servers", BrokerTest.broker.address());
		return all;
	}

	void awaitHealth(String status, String... parts) {
		await().atMost(Duration.ofMinutes(1)).untilAsserted(() -> {
			HealthCheck.Report report = this.pipelines.check();
			assertThat(report.details().toString()).contains(parts);
			assertThat(report.status()).isEqualTo(status);
		});
	}

	double count(String meter, String pipeline) {
		return this.meters.get("tensorflux.kafka." + meter).tag("pipeline", pipeline).functionCounter().count();
	}

	@Override
	public void close() {
		this.pipelines.stop();
		this.repository.close();
		this.context.close();
	}

}
