package io.tensorflux.kafka.spi;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;

import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.kafka.listener.BatchConsumerAwareMessageListener;
import org.springframework.kafka.listener.CommonContainerStoppingErrorHandler;
import org.springframework.kafka.listener.ConcurrentMessageListenerContainer;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.ContainerProperties;

import io.tensorflux.ConfigurationException;
import io.tensorflux.GraphFunction;
import io.tensorflux.TfException;
import io.tensorflux.TfModel;
import io.tensorflux.TracedFunction;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ModelCatalog;
import io.tensorflux.serving.spi.VersionSelector;

/**
 * One topic being scored. For each poll it sends the answers, waits until they are
 * acknowledged, and then commits the offsets: in the same transaction, if exactly once.
 * <p>
 * After any fault it goes back to the offsets that the broker has, and not to the start
 * of the poll, because a commit that timed out may have happened.
 */
public final class Pipeline implements BatchConsumerAwareMessageListener<byte[], byte[]> {

	private static final System.Logger LOG = System.getLogger(Pipeline.class.getName());

	private static final Duration PAUSE = Duration.ofSeconds(1);

	/** Any call of the broker comes back after this long, so that a stop is noticed. */
	private static final Duration BROKER_CALL = Duration.ofSeconds(10);

	final PipelineOptions options;

	final LongAdder answered = new LongAdder();

	final LongAdder deadLetters = new LongAdder();

	final LongAdder retries = new LongAdder();

	final ConcurrentMessageListenerContainer<byte[], byte[]> container;

	final DefaultKafkaProducerFactory<byte[], byte[]> producers;

	private final KafkaTemplate<byte[], byte[]> template;

	private final Scorer scorer;

	/** Why it has stopped for good, if it has. */
	volatile @Nullable String halt;

	/** The fault that each consumer is retrying. */
	final Map<Consumer<?, ?>, String> faults = new ConcurrentHashMap<>();

	/** The records that each consumer has polled and not committed. */
	private final Map<Consumer<?, ?>, Integer> inHand = new ConcurrentHashMap<>();

	/**
	 * The model is looked up for each poll, so it may arrive later. What is there already
	 * is checked now.
	 */
	public Pipeline(PipelineOptions options, Invoker invoker, ModelCatalog catalog, ConsumerFactory<?, ?> consumers,
			ProducerFactory<?, ?> producers) {
		this.options = options;
		this.producers = Clients.producers(producers, options);
		this.template = new KafkaTemplate<>(this.producers);
		// The default listener logs the records' contents.
		this.template.setProducerListener(null);
		if (catalog.models().stream().anyMatch(model -> model.name().equals(options.model()))) {
			target(options, catalog).lease().close();
		}
		this.scorer = new Scorer(options, invoker, () -> target(options, catalog), Clients.maxRecordBytes(producers));
		ContainerProperties properties = new ContainerProperties(options.from());
		properties.setAckMode(ContainerProperties.AckMode.MANUAL);
		properties.setAuthExceptionRetryInterval(BROKER_CALL);
		properties.setMessageListener(this);
		properties.setConsumerRebalanceListener(new ConsumerAwareRebalanceListener() {

			@Override
			public void onPartitionsRevokedBeforeCommit(Consumer<?, ?> consumer,
					Collection<TopicPartition> partitions) {
				settled(consumer);
			}

			@Override
			public void onPartitionsLost(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
				settled(consumer);
			}

		});
		this.container = new ConcurrentMessageListenerContainer<>(Clients.consumers(consumers, options), properties);
		this.container.setBeanName("tensorflux-" + options.name());
		this.container.setConcurrency(options.concurrency());
		this.container.setCommonErrorHandler(new CommonContainerStoppingErrorHandler());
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

	@Override
	public void onMessage(List<ConsumerRecord<byte[], byte[]>> records, @Nullable Consumer<?, ?> given) {
		Consumer<?, ?> consumer = Objects.requireNonNull(given);
		if (this.halt != null) {
			return;
		}
		this.inHand.put(consumer, records.size());
		try {
			List<Scorer.Scored> results = this.scorer.score(records);
			List<Scorer.Scored> sendable = results.stream().takeWhile(result -> result.outgoing() != null).toList();
			if (!sendable.isEmpty()) {
				deliver(sendable, consumer);
			}
			sendable.forEach(result -> ((result.problem() == null) ? this.answered : this.deadLetters).increment());
			settled(consumer);
			if (sendable.size() < results.size()) {
				Scorer.Scored bad = results.get(sendable.size());
				this.inHand.put(consumer, results.size() - sendable.size());
				halt("The record %s is bad, and %s. Move the group's offset past it, or give it a dead-letter topic that can take it, and restart."
					.formatted(Scorer.Scored.place(bad.source()), (this.options.deadLetter() == null)
							? "there is no dead-letter topic" : "too large for the producer's max.request.size"),
						String.valueOf(bad.problem()));
			}
		}
		catch (RuntimeException failure) {
			Throwable cause = (failure instanceof TfException) ? failure
					: NestedExceptionUtils.getMostSpecificCause(failure);
			if (cause instanceof RecordTooLargeException || cause instanceof InvalidRecordException
					|| cause instanceof InvalidTopicException) {
				halt("Kafka rejects what the poll from %s gave: %s Change the topic's settings, and restart."
					.formatted(Scorer.Scored.place(records.get(0)), cause.getMessage()), "");
			}
			else {
				retry(String.valueOf(cause.getMessage()), records, consumer);
			}
		}
	}

	private void settled(Consumer<?, ?> consumer) {
		this.faults.remove(consumer);
		this.inHand.remove(consumer);
	}

	/** Returns how many records its consumers are behind, as of their last fetch. */
	double lag() {
		return this.inHand.values().stream().mapToInt(Integer::intValue).sum() + this.container.metrics()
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

	private void deliver(List<Scorer.Scored> results, Consumer<?, ?> consumer) {
		Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
		results.forEach(
				result -> offsets.put(partition(result.source()), new OffsetAndMetadata(result.source().offset() + 1)));
		if (this.options.exactlyOnce()) {
			this.template.executeInTransaction(transaction -> {
				send(results, consumer);
				transaction.sendOffsetsToTransaction(offsets, consumer.groupMetadata());
				return offsets;
			});
		}
		else {
			send(results, consumer);
			consumer.commitSync(offsets, BROKER_CALL);
		}
	}

	/** It waits once even while stopping, so that a clean shutdown repeats nothing. */
	private void send(List<Scorer.Scored> results, Consumer<?, ?> consumer) {
		CompletableFuture<?> acknowledged = CompletableFuture.allOf(results.stream()
			.map(result -> this.template.send(Objects.requireNonNull(result.outgoing())))
			.toArray(CompletableFuture<?>[]::new));
		while (acknowledged.thenApply(done -> false)
			.completeOnTimeout(true, BROKER_CALL.toMillis(), TimeUnit.MILLISECONDS)
			.join()) {
			this.faults.put(consumer, "The broker has not acknowledged the answers yet.");
			if (!this.container.isRunning()) {
				throw new KafkaException("The pipeline stopped before its answers were acknowledged.");
			}
		}
	}

	private void retry(String reason, List<ConsumerRecord<byte[], byte[]>> records, Consumer<?, ?> consumer) {
		if (!reason.equals(this.faults.put(consumer, reason))) {
			LOG.log(Level.WARNING, "The Kafka pipeline '" + this.options.name() + "' will retry: " + reason);
		}
		this.retries.increment();
		Map<TopicPartition, Long> firsts = new HashMap<>();
		records.forEach(record -> firsts.putIfAbsent(partition(record), record.offset()));
		while (this.container.isRunning()) {
			LockSupport.parkNanos(PAUSE.toNanos());
			try {
				firsts.keySet().retainAll(consumer.assignment());
				Map<TopicPartition, OffsetAndMetadata> committed = consumer.committed(firsts.keySet(), BROKER_CALL);
				committed.forEach((partition, offset) -> firsts.merge(partition, (offset != null) ? offset.offset() : 0,
						Math::max));
				firsts.forEach(consumer::seek);
				if (records.stream()
					.allMatch(record -> record.offset() < firsts.getOrDefault(partition(record), Long.MAX_VALUE))) {
					settled(consumer);
				}
				return;
			}
			catch (InterruptException interrupted) {
				throw interrupted;
			}
			catch (KafkaException stillAway) {
				this.retries.increment();
			}
		}
	}

	/** The detail can quote the record, so it goes to the log and not to health. */
	private void halt(String reason, String detail) {
		this.halt = reason;
		LOG.log(Level.ERROR, "The Kafka pipeline '" + this.options.name() + "' has stopped. " + reason + " "
				+ detail.replaceAll("\\p{Cntrl}", " "));
		this.container.pause();
	}

	private static TopicPartition partition(ConsumerRecord<?, ?> record) {
		return new TopicPartition(record.topic(), record.partition());
	}

}
