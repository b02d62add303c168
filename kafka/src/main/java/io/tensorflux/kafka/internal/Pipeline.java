package io.tensorflux.kafka.internal;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.kafka.listener.BatchConsumerAwareMessageListener;
import org.springframework.kafka.listener.CommonContainerStoppingErrorHandler;
import org.springframework.kafka.listener.ConcurrentMessageListenerContainer;
import org.springframework.kafka.listener.ContainerProperties;

import io.tensorflux.GraphFunction;
import io.tensorflux.TfException;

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

	/** The fault that it is retrying, if any. */
	volatile @Nullable String fault;

	/** The function is looked up for each poll, so a model may arrive later. */
	public Pipeline(PipelineOptions options, Supplier<GraphFunction> function, ConsumerFactory<?, ?> consumers,
			ProducerFactory<?, ?> producers) {
		this.options = options;
		this.producers = Clients.producers(producers, options);
		this.template = new KafkaTemplate<>(this.producers);
		// The default listener logs the records' contents.
		this.template.setProducerListener(null);
		this.scorer = new Scorer(options, function, Clients.maxRecordBytes(producers));
		ContainerProperties properties = new ContainerProperties(options.from());
		properties.setAckMode(ContainerProperties.AckMode.MANUAL);
		properties.setAuthExceptionRetryInterval(BROKER_CALL);
		properties.setMessageListener(this);
		this.container = new ConcurrentMessageListenerContainer<>(Clients.consumers(consumers, options), properties);
		this.container.setBeanName("tensorflux-" + options.name());
		this.container.setConcurrency(options.concurrency());
		this.container.setCommonErrorHandler(new CommonContainerStoppingErrorHandler());
	}

	@Override
	public void onMessage(List<ConsumerRecord<byte[], byte[]>> records, @Nullable Consumer<?, ?> given) {
		Consumer<?, ?> consumer = Objects.requireNonNull(given);
		if (this.halt != null) {
			return;
		}
		try {
			List<Scorer.Scored> results = this.scorer.score(records);
			List<Scorer.Scored> sendable = results.stream().takeWhile(result -> result.outgoing() != null).toList();
			if (!sendable.isEmpty()) {
				deliver(sendable, consumer);
			}
			sendable.forEach(result -> ((result.problem() == null) ? this.answered : this.deadLetters).increment());
			this.fault = null;
			if (sendable.size() < results.size()) {
				halt(results.get(sendable.size()));
			}
		}
		catch (RuntimeException failure) {
			retry(failure, records, consumer);
		}
	}

	/** Returns how many records its consumers are behind, as of their last fetch. */
	double lag() {
		return this.container.metrics()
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
				send(results);
				transaction.sendOffsetsToTransaction(offsets, consumer.groupMetadata());
				return offsets;
			});
		}
		else {
			send(results);
			consumer.commitSync(offsets, BROKER_CALL);
		}
	}

	private void send(List<Scorer.Scored> results) {
		CompletableFuture<?> acknowledged = CompletableFuture.allOf(results.stream()
			.map(result -> this.template.send(Objects.requireNonNull(result.outgoing())))
			.toArray(CompletableFuture<?>[]::new));
		while (!acknowledged.isDone() && this.container.isRunning()) {
			if (acknowledged.thenApply(done -> false)
				.completeOnTimeout(true, BROKER_CALL.toMillis(), TimeUnit.MILLISECONDS)
				.join()) {
				this.fault = "The broker has not acknowledged the answers yet.";
			}
		}
		if (!acknowledged.isDone()) {
			throw new KafkaException("The pipeline stopped before its answers were acknowledged.");
		}
		acknowledged.join();
	}

	private void retry(RuntimeException failure, List<ConsumerRecord<byte[], byte[]>> records,
			Consumer<?, ?> consumer) {
		String reason = String
			.valueOf(((failure instanceof TfException) ? failure : NestedExceptionUtils.getMostSpecificCause(failure))
				.getMessage());
		if (!reason.equals(this.fault)) {
			LOG.log(Level.WARNING, "The Kafka pipeline '" + this.options.name() + "' will retry: " + reason);
		}
		this.fault = reason;
		this.retries.increment();
		Map<TopicPartition, Long> firsts = new HashMap<>();
		records.forEach(record -> firsts.putIfAbsent(partition(record), record.offset()));
		while (this.container.isRunning()) {
			LockSupport.parkNanos(PAUSE.toNanos());
			try {
				firsts.keySet().retainAll(consumer.assignment());
				Map<TopicPartition, OffsetAndMetadata> committed = consumer.committed(firsts.keySet(), BROKER_CALL);
				firsts.forEach((partition, first) -> consumer.seek(partition, Math.max(first,
						Optional.ofNullable(committed.get(partition)).map(OffsetAndMetadata::offset).orElse(first))));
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

	private void halt(Scorer.Scored bad) {
		this.halt = "The record %s is bad, and there is no dead-letter topic. %s Set tensorflux.kafka.pipelines.%s.dead-letter, or move the group's offset past it, and restart."
			.formatted(Scorer.Scored.place(bad.source()), bad.problem(), this.options.name());
		LOG.log(Level.ERROR, "The Kafka pipeline '" + this.options.name() + "' has stopped. " + this.halt);
		this.container.pause();
	}

	private static TopicPartition partition(ConsumerRecord<?, ?> record) {
		return new TopicPartition(record.topic(), record.partition());
	}

}
