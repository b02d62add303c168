package io.tensorflux.kafka.internal;

import java.lang.System.Logger.Level;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;

import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.ProducerFactory;

import io.tensorflux.TfContext;
import io.tensorflux.kafka.spi.KafkaPipelines;
import io.tensorflux.kafka.spi.PipelineOptions;
import io.tensorflux.serving.spi.ModelCatalog;

/** Starts, stops and reports on all pipelines together. */
public final class DefaultKafkaPipelines implements KafkaPipelines {

	private static final System.Logger LOG = System.getLogger(Pipeline.class.getName());

	private final List<Pipeline> all;

	private volatile boolean running;

	public DefaultKafkaPipelines(List<PipelineOptions> pipelines, TfContext context, ModelCatalog catalog,
			ConsumerFactory<?, ?> consumers, ProducerFactory<?, ?> producers) {
		this.all = pipelines.stream()
			.map(options -> new Pipeline(options, context, catalog, new ClientSettings(consumers, producers, options)))
			.toList();
	}

	@Override
	public void start() {
		this.all.forEach(Pipeline::start);
		this.running = true;
	}

	@Override
	public void stop() {
		this.running = false;
		this.all.forEach(Pipeline::stop);
	}

	/** Stops them side by side, and leaves this thread free to stop the servers. */
	@Override
	@SuppressWarnings("FutureReturnValueIgnored")
	public void stop(Runnable stopped) {
		this.running = false;
		CompletableFuture
			.allOf(this.all.stream()
				.map(pipeline -> CompletableFuture.runAsync(pipeline::stop,
						pipeline.threads.pool("kafka-stop", 2 * this.all.size(), 0)))
				.toArray(CompletableFuture[]::new))
			.whenComplete((nothing, failure) -> {
				if (failure != null) {
					LOG.log(Level.WARNING, "A Kafka pipeline did not stop cleanly", failure);
				}
				stopped.run();
			});
	}

	/** This is the phase of the web server's graceful shutdown, whose time it shares. */
	@Override
	public int getPhase() {
		return DEFAULT_PHASE - 1024;
	}

	@Override
	public boolean isRunning() {
		return this.running;
	}

	@Override
	public Report check() {
		List<Report> reports = this.all.stream().map(Pipeline::check).toList();
		Map<String, Object> details = new LinkedHashMap<>();
		reports.forEach(report -> details.putAll(report.details()));
		List<String> healths = reports.stream().map(Report::status).toList();
		return new Report(Stream.of("DOWN", "DEGRADED").filter(healths::contains).findFirst().orElse("UP"), details);
	}

	@Override
	public void bindTo(MeterRegistry registry) {
		for (Pipeline pipeline : this.all) {
			String name = pipeline.options.name();
			Gauge.builder("tensorflux.kafka.lag", pipeline, Pipeline::lag)
				.description("Records that this process's partitions are behind")
				.tag("pipeline", name)
				.register(registry);
			count(registry, "records", name, pipeline.answered, "Records answered or passed on, and committed");
			count(registry, "dead.letters", name, pipeline.deadLetters, "Bad records sent to the dead-letter topic");
			count(registry, "retries", name, pipeline.retries, "Passing faults");
		}
	}

	private static void count(MeterRegistry registry, String meter, String pipeline, LongAdder count, String meaning) {
		FunctionCounter.builder("tensorflux.kafka." + meter, count, LongAdder::sum)
			.description(meaning)
			.tag("pipeline", pipeline)
			.register(registry);
	}

}
