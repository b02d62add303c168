package io.tensorflux.kafka.internal;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.event.ConsumerRetryAuthEvent;
import org.springframework.kafka.event.ConsumerRetryAuthSuccessfulEvent;
import org.springframework.kafka.listener.BatchConsumerAwareMessageListener;
import org.springframework.kafka.listener.CommonContainerStoppingErrorHandler;
import org.springframework.kafka.listener.ConcurrentMessageListenerContainer;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.ContainerProperties;

import io.tensorflux.ConfigurationException;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.TfModel;
import io.tensorflux.TracedFunction;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.kafka.spi.PipelineOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.HealthCheck;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ModelCatalog;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.spi.ContextThreads;
import io.tensorflux.spi.ManagedContext;

/**
 * Scores one topic. For each poll, a consumer sends the answers, waits until they are
 * acknowledged, and then commits the offsets: in the same transaction, if exactly once.
 * The pipeline pauses its consumers while a topic cannot be used.
 */
final class Pipeline {

	private static final System.Logger LOG = System.getLogger(Pipeline.class.getName());

	private static final Duration BETWEEN_TOPIC_CHECKS = Duration.ofSeconds(2);

	final PipelineOptions options;

	final LongAdder answered = new LongAdder();

	final LongAdder deadLetters = new LongAdder();

	final LongAdder retries = new LongAdder();

	final ClientSettings clients;

	final ContextThreads threads;

	final TopicChecker topics;

	final PollScorer scorer;

	final SwapGuard swaps;

	private final ConcurrentMessageListenerContainer<byte[], byte[]> container;

	private final Map<Consumer<?, ?>, PipelineConsumer> workers = new ConcurrentHashMap<>();

	private @Nullable Future<?> topicChecks;

	/** Why the pipeline has stopped for good, if it has. */
	private volatile @Nullable String halt;

	/** The topic that the pipeline is waiting for, if it is paused. */
	private volatile @Nullable String pausedFor;

	/** Why the broker turns its consumers away, if it does. */
	private volatile @Nullable String denial;

	Pipeline(PipelineOptions options, TfContext context, ModelCatalog catalog, ClientSettings clients) {
		this.options = options;
		this.clients = clients;
		this.threads = ManagedContext.of(context).threads();
		this.topics = new TopicChecker(options, clients);
		if (catalog.models().stream().anyMatch(model -> model.name().equals(options.model()))) {
			target(options, catalog).lease().close();
		}
		this.swaps = new SwapGuard(Invoker.of(context));
		this.scorer = new PollScorer(options, Invoker.of(context), () -> target(options, catalog),
				clients.maxRequestBytes, this.swaps, new RegistryRecords(clients::valueDeserializer));
		noteVersion();
		ContainerProperties properties = new ContainerProperties(options.from());
		properties.setAckMode(ContainerProperties.AckMode.MANUAL);
		properties.setAuthExceptionRetryInterval(ClientSettings.BROKER_CALL);
		properties.setMessageListener((BatchConsumerAwareMessageListener<byte[], byte[]>) (records, consumer) -> {
			if (this.halt == null) {
				worker(Objects.requireNonNull(consumer)).handle(records);
			}
		});
		properties.setConsumerRebalanceListener(new ConsumerAwareRebalanceListener() {
			@Override
			public void onPartitionsAssigned(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
				worker(consumer).awaitOffsets(Set.copyOf(partitions));
			}

			/** The container calls this for lost partitions too. */
			@Override
			public void onPartitionsRevokedBeforeCommit(Consumer<?, ?> consumer,
					Collection<TopicPartition> partitions) {
				worker(consumer).clearStatus();
			}
		});
		this.container = new ConcurrentMessageListenerContainer<>(new DefaultKafkaConsumerFactory<>(clients.consumer,
				new ByteArrayDeserializer(), new ByteArrayDeserializer()), properties);
		this.container.setBeanName("tensorflux-" + options.name());
		this.container.setConcurrency(options.concurrency());
		this.container.setCommonErrorHandler(new CommonContainerStoppingErrorHandler());
		this.container.setApplicationEventPublisher(this::onContainerEvent);
	}

	private static CallTarget target(PipelineOptions options, ModelCatalog catalog) {
		TfModel model = catalog.model(options.model());
		GraphFunction function = ModelCatalog.asFunction(model).orElse(null);
		if (function instanceof TracedFunction traced && !traced.isDeclared()) {
			throw new ConfigurationException("The Kafka pipeline '" + options.name() + "' is for the " + traced
					+ ", which is not fully declared.", "Give each operand a type and a shape with @TfInput.");
		}
		return (function != null) ? CallTarget.of(function)
				: new CallTarget(model, VersionSelector.DEFAULT, options.signature());
	}

	void start() {
		this.container.start();
		this.topicChecks = this.threads.repeat(Duration.ZERO, BETWEEN_TOPIC_CHECKS, this::checkTopics);
	}

	void stop() {
		this.container.stop();
		Optional.ofNullable(this.topicChecks).ifPresent(checks -> checks.cancel(true));
		this.workers.values().forEach(worker -> worker.sender.closeIfIdle());
		this.workers.clear();
		this.topics.close();
		this.scorer.registry().close();
	}

	boolean isRunning() {
		return this.container.isRunning();
	}

	HealthCheck.Report check() {
		String stopped = (this.halt != null || this.container.isInExpectedState()) ? this.halt
				: "Its consumer failed; the log says why.";
		if (stopped != null) {
			return report("DOWN", "stopped: " + stopped);
		}
		Stream<String> faults = this.workers.values().stream().flatMap(worker -> Stream.ofNullable(worker.fault));
		return Stream.of(this.options.from(), this.options.to(), this.pausedFor)
			.flatMap(topic -> this.topics.problem(topic).stream())
			.findFirst()
			.or(() -> Optional.ofNullable(this.denial))
			.or(() -> this.workers.values().stream().flatMap(worker -> Stream.ofNullable(worker.pause)).findAny())
			.map(reason -> "paused: " + reason)
			.or(() -> faults.findAny().map(reason -> "retrying: " + ModelFolders.withoutFolders(reason)))
			.or(() -> this.topics.problem(this.options.deadLetter()).map(why -> "will pause at a bad record: " + why))
			.map(text -> report("DEGRADED", text))
			.orElseGet(() -> report("UP", this.topics.checked ? "running" : "starting"));
	}

	private HealthCheck.Report report(String health, String text) {
		return new HealthCheck.Report(health, Map.of(this.options.name(), text));
	}

	/** Returns how many records its consumers are behind, as of their last fetch. */
	double lag() {
		return this.workers.values().stream().mapToInt(worker -> worker.inHand).sum() + this.container.metrics()
			.values()
			.stream()
			.flatMap(metrics -> metrics.values().stream())
			.filter(metric -> metric.metricName().name().equals("records-lag"))
			// A topic with a dot is reported under two spellings.
			.filter(metric -> this.options.from().equals(metric.metricName().tags().get("topic")))
			.mapToDouble(metric -> ((Number) metric.metricValue()).doubleValue())
			.filter(Double::isFinite)
			.sum();
	}

	private PipelineConsumer worker(Consumer<?, ?> consumer) {
		return this.workers.computeIfAbsent(consumer, added -> new PipelineConsumer(this, added));
	}

	private void onContainerEvent(Object event) {
		if (event instanceof ConsumerRetryAuthEvent refused) {
			this.denial = (refused.getReason() == ConsumerRetryAuthEvent.Reason.AUTHENTICATION)
					? "The broker refuses the consumer's credentials."
					: "The consumer is not authorised. Grant it READ on the group '%s' and the topic '%s'."
						.formatted(this.options.name(), this.options.from());
		}
		else if (event instanceof ConsumerRetryAuthSuccessfulEvent) {
			this.denial = null;
		}
	}

	private void noteVersion() {
		try {
			this.swaps.serving(() -> {
				CallTarget target = this.scorer.target().get();
				return target.selector().lease(target.model()).use(ModelVersion::version);
			});
		}
		catch (TfException notServed) {
			LOG.log(Level.DEBUG, "The pipeline's model is not served yet", notServed);
		}
	}

	private void checkTopics() {
		noteVersion();
		List<String> added = this.topics.check();
		added.forEach(
				problem -> LOG.log(Level.WARNING, "In the Kafka pipeline '" + this.options.name() + "': " + problem));
		if (!added.isEmpty()) {
			// A producer that remembers a deleted topic would have it created again.
			this.workers.values().forEach(worker -> worker.sender.closeIfIdle());
		}
		synchronized (this) {
			if (this.halt == null && this.pausedFor != null && this.topics.problem(this.pausedFor).isEmpty()) {
				this.pausedFor = null;
				this.container.resume();
			}
		}
	}

	synchronized void pauseIfUnusable(String topic) {
		if (this.topics.problem(topic).isPresent()) {
			this.pausedFor = topic;
			this.container.pause();
		}
	}

	/** Stops at a bad record. */
	synchronized void halt(Delivery bad) {
		this.halt = "The record %s is bad, and %s. Move the group's offset past it, or give it a dead-letter topic that can take it, and restart."
			.formatted(bad.place(), (this.options.deadLetter() == null) ? "there is no dead-letter topic"
					: "the dead-letter topic rejects even a note of it");
		LOG.log(Level.ERROR,
				"The Kafka pipeline '" + this.options.name() + "' has stopped. " + this.halt + " " + bad.loggedProblem);
		this.container.pause();
	}

}
