package io.tensorflux.kafka.internal;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.InvalidTimestampException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.TransactionalIdAuthorizationException;
import org.jspecify.annotations.Nullable;

import org.springframework.core.NestedExceptionUtils;

import io.tensorflux.ConfigurationException;

/**
 * Sends what one consumer's polls give, and commits their offsets.
 * <p>
 * Records leave in waves. A wave is small enough to make one batch for each partition,
 * and the next leaves only when the broker has answered. Kafka takes or refuses a batch
 * whole, so a refused record is never overtaken by a later one of its key.
 */
final class WaveSender {

	/** Each consumer of each pipeline has one flush under way at most. */
	private static final int MAX_FLUSHES = 1024;

	/** The producer counts a compressed batch as a little larger than its records. */
	private static final double BATCH_FILL = 0.9;

	private static final int BATCH_FRAMING = 61;

	private final Pipeline pipeline;

	private final PipelineConsumer owner;

	/**
	 * The id need not outlive this process, since the group itself fences a process that
	 * has lost its partitions.
	 */
	private final String transactionalId;

	/** The records that are answered but not yet committed. A retry skips them. */
	private final Set<Sent> sent = new HashSet<>();

	private final Lock busy = new ReentrantLock();

	private @Nullable Producer<byte[], byte[]> producer;

	WaveSender(Pipeline pipeline, PipelineConsumer owner) {
		this.pipeline = pipeline;
		this.owner = owner;
		this.transactionalId = pipeline.clients.transactionIdPrefix + UUID.randomUUID();
	}

	/**
	 * Sends and commits all that comes before the first record with nowhere to go, and
	 * returns that record. While the dead-letter topic takes nothing, it commits what
	 * comes before the first dead letter, and then throws.
	 */
	Optional<Delivery> deliver(List<Delivery> poll, Consumer<List<Delivery>> onCommit) {
		this.busy.lock();
		try {
			onCommit.accept(commitWhile(poll, Delivery::hasSomewhereToGo));
			return poll.stream().filter(delivery -> !delivery.hasSomewhereToGo()).findFirst();
		}
		catch (TopicException fault) {
			if (fault.topic.equals(this.pipeline.options.deadLetter())
					&& !fault.topic.equals(this.pipeline.options.to())) {
				onCommit.accept(commitWhile(poll, delivery -> delivery.problem == null));
			}
			throw fault;
		}
		finally {
			this.busy.unlock();
		}
	}

	/** Closes the producer, unless it is at work. The next poll makes another. */
	void closeIfIdle() {
		if (this.busy.tryLock()) {
			try {
				dropProducer();
			}
			finally {
				this.busy.unlock();
			}
		}
	}

	private List<Delivery> commitWhile(List<Delivery> poll, Predicate<Delivery> wanted) {
		List<Delivery> first;
		do {
			first = poll.stream().takeWhile(wanted).toList();
		}
		while (!first.isEmpty() && !tryCommit(first));
		return first;
	}

	/** Returns false if the broker rejected a record, which is then replaced. */
	private boolean tryCommit(List<Delivery> deliveries) {
		// Dead letters go first, so that no answer is out yet if their topic fails.
		Map<Boolean, List<Delivery>> byAnswered = deliveries.stream()
			.filter(delivery -> !this.sent.contains(new Sent(delivery)))
			.collect(Collectors.partitioningBy(delivery -> delivery.problem == null));
		List<List<Delivery>> byTopic = Stream.of(false, true)
			.map(byAnswered::get)
			.filter(part -> !part.isEmpty())
			.toList();
		byTopic.forEach(some -> this.pipeline.topics.requireWritable(some.get(0).outgoing().topic()));
		Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
		deliveries.forEach(
				delivery -> offsets.put(delivery.partition, this.pipeline.swaps.offset(delivery.source.offset() + 1)));
		if (this.pipeline.options.exactlyOnce()) {
			return tryTransaction(byTopic, offsets);
		}
		if (!sendAll(byTopic)) {
			return false;
		}
		this.owner.consumer.commitSync(offsets, ClientSettings.BROKER_CALL);
		this.sent.removeIf(done -> offsets.containsKey(done.partition())
				&& done.offset() < offsets.get(done.partition()).offset());
		return true;
	}

	private boolean tryTransaction(List<List<Delivery>> byTopic, Map<TopicPartition, OffsetAndMetadata> offsets) {
		try {
			producer().beginTransaction();
			if (!sendAll(byTopic)) {
				producer().abortTransaction();
				return false;
			}
			producer().sendOffsetsToTransaction(offsets, this.owner.consumer.groupMetadata());
			producer().commitTransaction();
			return true;
		}
		catch (RuntimeException failure) {
			// The next producer has the same id, so it ends what this one leaves open.
			dropProducer();
			if (ExceptionUtils.indexOfType(failure, TransactionalIdAuthorizationException.class) >= 0) {
				throw new ConfigurationException("The producer is not authorised to use transactions.",
						"Grant it WRITE on the transactional ids with the prefix '%s', or set tensorflux.kafka.pipelines.%s.transaction-id-prefix."
							.formatted(this.pipeline.clients.transactionIdPrefix, this.pipeline.options.name()));
			}
			throw failure;
		}
	}

	private boolean sendAll(List<List<Delivery>> byTopic) {
		for (List<Delivery> deliveries : byTopic) {
			String topic = deliveries.get(0).outgoing().topic();
			try {
				for (List<Delivery> wave : waves(deliveries, topic)) {
					if (!send(wave, topic)) {
						return false;
					}
				}
			}
			catch (KafkaException failure) {
				dropProducer();
				throw new TopicException(topic, "The topic '" + topic + "' takes no records: "
						+ NestedExceptionUtils.getMostSpecificCause(failure).getMessage());
			}
		}
		return true;
	}

	private List<List<Delivery>> waves(List<Delivery> deliveries, String topic) {
		long batchBytes = Math.min(this.pipeline.clients.batchBytes, this.pipeline.topics.maxBatchBytes(topic));
		double room = BATCH_FILL * batchBytes - BATCH_FRAMING;
		long batches = this.pipeline.clients.maxOpenBatches;
		long mostRecords = (producer().partitionsFor(topic).size() < batches) ? Long.MAX_VALUE : batches;
		List<List<Delivery>> waves = new ArrayList<>();
		List<Delivery> wave = new ArrayList<>();
		long bytes = 0;
		for (Delivery delivery : deliveries) {
			long size = delivery.bytes();
			if (!wave.isEmpty()
					&& (bytes + size > room || wave.size() >= mostRecords || delivery.alone || wave.get(0).alone)) {
				waves.add(wave);
				wave = new ArrayList<>();
				bytes = 0;
			}
			wave.add(delivery);
			bytes += size;
		}
		waves.add(wave);
		return waves;
	}

	@SuppressWarnings("FutureReturnValueIgnored")
	private boolean send(List<Delivery> wave, String topic) {
		Map<Delivery, Optional<Exception>> replies = new ConcurrentHashMap<>();
		try {
			// The producer may refuse a record at once, and later ones must not pass it.
			for (Delivery delivery : wave) {
				producer().send(delivery.outgoing(),
						(ack, failure) -> replies.put(delivery, Optional.ofNullable(failure)));
				if (replies.getOrDefault(delivery, Optional.empty()).isPresent()) {
					break;
				}
			}
			flush(topic);
		}
		finally {
			if (!this.pipeline.options.exactlyOnce()) {
				replies.forEach((delivery, failure) -> {
					if (failure.isEmpty()) {
						this.sent.add(new Sent(delivery));
					}
				});
			}
		}
		IdentityHashMap<Exception, List<Delivery>> failures = new IdentityHashMap<>();
		replies.forEach((delivery, failure) -> failure
			.ifPresent(cause -> failures.computeIfAbsent(cause, absent -> new ArrayList<>()).add(delivery)));
		if (!failures.isEmpty() && !blame(failures, topic)) {
			throw new KafkaException(failures.keySet().iterator().next());
		}
		if (failures.isEmpty() && replies.size() < wave.size()) {
			throw new KafkaException("the producer did not account for every record.");
		}
		return failures.isEmpty();
	}

	/**
	 * The producer gives each invalid record an exception of its own, and their
	 * neighbours a general one. Where several share a rejection, only sending them alone
	 * shows which is at fault. Returns false if no record is to blame.
	 */
	private static boolean blame(IdentityHashMap<Exception, List<Delivery>> failures, String topic) {
		List<Exception> rejections = failures.keySet().stream().filter(WaveSender::isRejection).toList();
		for (Exception rejection : rejections) {
			List<Delivery> suspects = Objects.requireNonNull(failures.get(rejection));
			if (suspects.size() == 1) {
				suspects.get(0).reject("The topic '" + topic + "' rejects it: " + rejection.getMessage());
			}
			else {
				suspects.forEach(suspect -> suspect.alone = true);
			}
		}
		return !rejections.isEmpty();
	}

	private static boolean isRejection(Exception failure) {
		return failure instanceof InvalidRecordException || failure instanceof InvalidTimestampException
				|| failure instanceof RecordTooLargeException || failure instanceof RecordBatchTooLargeException;
	}

	/**
	 * Waits for the broker to answer. A stop ends the wait only after a while, so that a
	 * clean shutdown repeats no answer.
	 */
	private void flush(String topic) {
		Future<?> flushed = this.pipeline.threads.pool("kafka-flush", MAX_FLUSHES, 0).submit(producer()::flush);
		long end = System.nanoTime() + this.pipeline.clients.patience.toNanos();
		do {
			try {
				flushed.get(Math.min(ClientSettings.BROKER_CALL.toNanos(), end - System.nanoTime()),
						TimeUnit.NANOSECONDS);
				return;
			}
			catch (TimeoutException notYet) {
				this.owner.fault = "The broker has not acknowledged the records for '" + topic + "' yet.";
			}
			catch (ExecutionException failure) {
				throw new KafkaException(failure.getCause());
			}
			catch (InterruptedException interrupted) {
				throw new InterruptException(interrupted);
			}
		}
		while (this.pipeline.isRunning() && end - System.nanoTime() > 0);
		throw new KafkaException(
				"the broker did not acknowledge them within " + this.pipeline.clients.patience.toSeconds() + " s.");
	}

	private Producer<byte[], byte[]> producer() {
		if (this.producer == null) {
			this.producer = this.pipeline.clients
				.newProducer(this.pipeline.options.exactlyOnce() ? this.transactionalId : null);
			if (this.pipeline.options.exactlyOnce()) {
				this.producer.initTransactions();
			}
		}
		return this.producer;
	}

	/** Drops the records that the producer still holds, so that none arrives later. */
	private void dropProducer() {
		if (this.producer != null) {
			this.producer.close(Duration.ZERO);
			this.producer = null;
		}
	}

	/**
	 * Identifies a record. Its timestamp tells it from one at the same offset of a topic
	 * that was deleted and created again.
	 */
	private record Sent(TopicPartition partition, long offset, long timestamp) {

		Sent(Delivery delivery) {
			this(delivery.partition, delivery.source.offset(), delivery.source.timestamp());
		}

	}

}
