package io.tensorflux.kafka.internal;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

import org.springframework.core.NestedExceptionUtils;
import org.springframework.kafka.event.ConsumerRetryAuthEvent;
import org.springframework.kafka.event.ConsumerRetryAuthSuccessfulEvent;
import org.springframework.kafka.listener.BatchConsumerAwareMessageListener;
import org.springframework.kafka.listener.CommonContainerStoppingErrorHandler;
import org.springframework.kafka.listener.ConcurrentMessageListenerContainer;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.ContainerProperties;

import io.tensorflux.ConfigurationException;
import io.tensorflux.GraphFunction;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.TfModel;
import io.tensorflux.TracedFunction;
import io.tensorflux.kafka.spi.PipelineOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ModelCatalog;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.spi.DaemonThreads;
import io.tensorflux.support.ModelFolders;

/**
 * One topic being scored. For each poll it sends the answers, waits until they are
 * acknowledged, and then commits the offsets: in the same transaction, if exactly once.
 * <p>
 * After any fault it goes back to the offsets that the broker has, and not to the start
 * of the poll, because a commit that timed out may have happened.
 */
final class Pipeline implements BatchConsumerAwareMessageListener<byte[], byte[]> {

	/** Any call of the broker comes back after this long, so that a stop is noticed. */
	static final Duration BROKER_CALL = Duration.ofSeconds(10);

	private static final System.Logger LOG = System.getLogger(Pipeline.class.getName());

	private static final Duration PAUSE = Duration.ofSeconds(1);

	private static final Duration BETWEEN_TOPIC_CHECKS = Duration.ofSeconds(2);

	final PipelineOptions options;

	final LongAdder answered = new LongAdder();

	final LongAdder deadLetters = new LongAdder();

	final LongAdder retries = new LongAdder();

	private final ConcurrentMessageListenerContainer<byte[], byte[]> container;

	private final ClientSettings clients;

	private final TopicChecker topics;

	private final PollScorer scorer;

	private final Map<Consumer<?, ?>, Worker> workers = new ConcurrentHashMap<>();

	private @Nullable ScheduledExecutorService topicChecks;

	/** Why it has stopped for good, if it has. */
	private volatile @Nullable String halt;

	/** The topic that it is waiting for, if it is paused. */
	private volatile @Nullable String pausedFor;

	/** Why the broker turns its consumers away, if it does. */
	private volatile @Nullable String denial;

	Pipeline(PipelineOptions options, TfContext context, ModelCatalog catalog, ClientSettings clients) {
		this.options = options;
		this.clients = clients;
		this.topics = new TopicChecker(options, this.clients);
		if (catalog.models().stream().anyMatch(model -> model.name().equals(options.model()))) {
			target(options, catalog).lease().close();
		}
		this.scorer = new PollScorer(options, Invoker.of(context), () -> target(options, catalog),
				this.clients.maxRequestBytes());
		ContainerProperties properties = new ContainerProperties(options.from());
		properties.setAckMode(ContainerProperties.AckMode.MANUAL);
		properties.setAuthExceptionRetryInterval(BROKER_CALL);
		properties.setMessageListener(this);
		properties.setConsumerRebalanceListener(new ConsumerAwareRebalanceListener() {
			@Override
			public void onPartitionsAssigned(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
				worker(consumer).awaitOffsets(Set.copyOf(partitions));
			}

			@Override
			public void onPartitionsRevokedBeforeCommit(Consumer<?, ?> consumer,
					Collection<TopicPartition> partitions) {
				worker(consumer).settle();
			}

			@Override
			public void onPartitionsLost(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
				worker(consumer).settle();
			}
		});
		this.container = new ConcurrentMessageListenerContainer<>(this.clients.consumers(), properties);
		this.container.setBeanName("tensorflux-" + options.name());
		this.container.setConcurrency(options.concurrency());
		this.container.setCommonErrorHandler(new CommonContainerStoppingErrorHandler());
		this.container.setApplicationEventPublisher(this::onContainerEvent);
	}

	private static CallTarget target(PipelineOptions options, ModelCatalog catalog) {
		TfModel model = catalog.model(options.model());
		Optional<GraphFunction> function = ModelCatalog.asFunction(model);
		if (function.isPresent() && function.get() instanceof TracedFunction traced && !traced.isDeclared()) {
			throw new ConfigurationException("The Kafka pipeline '" + options.name() + "' is for the " + traced
					+ ", which is not fully declared.", "Give each operand a type and a shape with @TfInput.");
		}
		return function.map(CallTarget::of)
			.orElseGet(() -> CallTarget.of(model, VersionSelector.DEFAULT, options.signature()));
	}

	@SuppressWarnings("FutureReturnValueIgnored")
	void start() {
		this.container.start();
		this.topicChecks = Executors.newSingleThreadScheduledExecutor(DaemonThreads.named("tensorflux-kafka-topics"));
		this.topicChecks.scheduleWithFixedDelay(this::checkTopics, 0, BETWEEN_TOPIC_CHECKS.toMillis(),
				TimeUnit.MILLISECONDS);
	}

	void stop() {
		this.container.stop();
		Optional.ofNullable(this.topicChecks).ifPresent(ExecutorService::shutdownNow);
		this.workers.values().forEach(worker -> worker.sender.closeIfIdle());
		this.workers.clear();
		this.topics.close();
	}

	@Override
	public void onMessage(List<ConsumerRecord<byte[], byte[]>> records, @Nullable Consumer<?, ?> consumer) {
		if (this.halt == null) {
			worker(Objects.requireNonNull(consumer)).handle(records);
		}
	}

	/** Returns its state as health shows it. */
	Status status() {
		String stopped = (this.halt != null || this.container.isInExpectedState()) ? this.halt
				: "Its consumer failed; the log says why.";
		if (stopped != null) {
			return new Status("DOWN", "stopped: " + stopped);
		}
		return Stream.of(this.options.from(), this.options.to(), this.pausedFor)
			.flatMap(topic -> this.topics.problem(topic).stream())
			.findFirst()
			.or(() -> Optional.ofNullable(this.denial))
			.map(reason -> "paused: " + reason)
			.or(() -> this.workers.values()
				.stream()
				.flatMap(worker -> Stream.ofNullable(worker.fault))
				.findAny()
				.map(reason -> "retrying: " + ModelFolders.withoutFolders(reason)))
			.or(() -> this.topics.problem(this.options.deadLetter())
				.map(reason -> "will pause at a bad record: " + reason))
			.map(text -> new Status("DEGRADED", text))
			.orElseGet(() -> new Status("UP", this.topics.hasBeenChecked() ? "running" : "starting"));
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

	private Worker worker(Consumer<?, ?> consumer) {
		return this.workers.computeIfAbsent(consumer, Worker::new);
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

	private void checkTopics() {
		List<String> before = topicProblems();
		this.topics.check();
		List<String> added = topicProblems().stream().filter(problem -> !before.contains(problem)).toList();
		added.forEach(
				problem -> LOG.log(Level.WARNING, "In the Kafka pipeline '" + this.options.name() + "': " + problem));
		if (!added.isEmpty()) {
			// A producer that remembers a deleted topic would have the broker create it
			// again.
			this.workers.values().forEach(worker -> worker.sender.closeIfIdle());
		}
		resumeIfPossible();
	}

	private List<String> topicProblems() {
		return Stream.of(this.options.from(), this.options.to(), this.options.deadLetter())
			.flatMap(topic -> this.topics.problem(topic).stream())
			.toList();
	}

	private synchronized void pauseFor(String topic) {
		this.pausedFor = topic;
		this.container.pause();
	}

	private synchronized void resumeIfPossible() {
		if (this.halt == null && this.pausedFor != null && this.topics.problem(this.pausedFor).isEmpty()) {
			this.pausedFor = null;
			this.container.resume();
		}
	}

	/** The record's problem can quote it, so that goes to the log and not to health. */
	private synchronized void halt(Delivery bad) {
		this.halt = "The record %s is bad, and %s. Move the group's offset past it, or give it a dead-letter topic that can take it, and restart."
			.formatted(bad.place(), (this.options.deadLetter() == null) ? "there is no dead-letter topic"
					: "the dead-letter topic rejects even a note of it");
		LOG.log(Level.ERROR, "The Kafka pipeline '" + this.options.name() + "' has stopped. " + this.halt + " "
				+ String.valueOf(bad.problem()).replaceAll("\\p{Cntrl}", " "));
		this.container.pause();
	}

	private static TopicPartition partition(ConsumerRecord<?, ?> record) {
		return new TopicPartition(record.topic(), record.partition());
	}

	/**
	 * A pipeline's state.
	 *
	 * @param health {@code UP}, {@code DEGRADED} or {@code DOWN}
	 * @param text what it is doing, and why
	 */
	record Status(String health, String text) {
	}

	/** The work of one consumer. */
	private final class Worker implements WaveSender.Observer {

		final WaveSender sender;

		/** The fault that it is retrying. */
		volatile @Nullable String fault;

		/** The records that it has polled and not committed. */
		volatile int inHand;

		private final Consumer<?, ?> consumer;

		private int polled;

		Worker(Consumer<?, ?> consumer) {
			this.consumer = consumer;
			this.sender = new WaveSender(Pipeline.this.options, Pipeline.this.clients, Pipeline.this.topics, consumer,
					this);
		}

		void handle(List<ConsumerRecord<byte[], byte[]>> records) {
			this.polled = records.size();
			this.inHand = records.size();
			try {
				Pipeline.this.topics.requireWritable(Pipeline.this.options.to());
				this.sender.deliver(Pipeline.this.scorer.score(records)).ifPresent(Pipeline.this::halt);
				this.fault = null;
			}
			catch (RuntimeException failure) {
				if (failure instanceof TopicException refused
						&& Pipeline.this.topics.problem(refused.topic).isPresent()) {
					pauseFor(refused.topic);
				}
				retrying(String.valueOf(((failure instanceof TfException) ? failure
						: NestedExceptionUtils.getMostSpecificCause(failure))
					.getMessage()));
				rewind(records);
			}
		}

		/**
		 * A poll would wait for the group's offsets too, but in silence, and health would
		 * say that all is well.
		 */
		void awaitOffsets(Set<TopicPartition> partitions) {
			while (isRunning()) {
				try {
					committedOffsets(partitions);
					settle();
					return;
				}
				catch (TimeoutException stillHeld) {
					Pipeline.this.retries.increment();
				}
			}
		}

		void settle() {
			this.fault = null;
			this.inHand = 0;
		}

		@Override
		public void committed(List<Delivery> deliveries) {
			deliveries.forEach(done -> ((done.problem() == null) ? Pipeline.this.answered : Pipeline.this.deadLetters)
				.increment());
			this.inHand = this.polled - deliveries.size();
		}

		@Override
		public void waiting(String reason) {
			this.fault = reason;
		}

		@Override
		public boolean isRunning() {
			return Pipeline.this.container.isRunning();
		}

		private void retrying(String reason) {
			if (!reason.equals(this.fault)) {
				LOG.log(Level.WARNING,
						"The Kafka pipeline '" + Pipeline.this.options.name() + "' will retry: " + reason);
			}
			this.fault = reason;
		}

		private Map<TopicPartition, OffsetAndMetadata> committedOffsets(Set<TopicPartition> partitions) {
			try {
				return this.consumer.committed(partitions, BROKER_CALL);
			}
			catch (TimeoutException held) {
				retrying(
						"The broker does not give the group's offsets. It is away, or a transaction that holds them is still open. "
								+ "If that outlasts the transaction timeout, run kafka-transactions.sh find-hanging.");
				throw held;
			}
		}

		private void rewind(List<ConsumerRecord<byte[], byte[]>> records) {
			Map<TopicPartition, Long> firsts = new HashMap<>();
			records.forEach(record -> firsts.putIfAbsent(partition(record), record.offset()));
			while (isRunning()) {
				Pipeline.this.retries.increment();
				LockSupport.parkNanos(PAUSE.toNanos());
				try {
					firsts.keySet().retainAll(this.consumer.assignment());
					committedOffsets(firsts.keySet()).forEach((partition, offset) -> firsts.merge(partition,
							(offset != null) ? offset.offset() : 0, Math::max));
					firsts.forEach(this.consumer::seek);
					confirmMembership(firsts);
					if (records.stream()
						.allMatch(record -> record.offset() < firsts.getOrDefault(partition(record), Long.MAX_VALUE))) {
						settle();
					}
					return;
				}
				catch (InterruptException interrupted) {
					throw interrupted;
				}
				catch (KafkaException stillAway) {
					LOG.log(Level.DEBUG, "The group's offsets cannot be read yet", stillAway);
				}
			}
		}

		/**
		 * A consumer that was cut off may not know that its partitions have gone to
		 * another process. Committing the offsets where they are tells it, so that it
		 * joins the group again before it answers anything.
		 */
		private void confirmMembership(Map<TopicPartition, Long> offsets) {
			try {
				if (!Pipeline.this.options.exactlyOnce()) {
					this.consumer.commitSync(offsets.entrySet()
						.stream()
						.collect(Collectors.toMap(Map.Entry::getKey, entry -> new OffsetAndMetadata(entry.getValue()))),
							BROKER_CALL);
				}
			}
			catch (CommitFailedException | RebalanceInProgressException replaced) {
				LOG.log(Level.DEBUG, "The next poll joins the group again", replaced);
			}
		}

	}

}
