package io.tensorflux.kafka.internal;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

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

import io.tensorflux.TfException;

/**
 * The work of one of a pipeline's consumers. After any fault it goes back to the offsets
 * that the broker has, and not to the start of the poll, because a commit that timed out
 * may have happened.
 * <p>
 * It never aborts a transaction that hangs on the group's offsets. That one may have been
 * committed on its other partitions, and aborting would then repeat or lose answers.
 */
final class PipelineConsumer {

	private static final System.Logger LOG = System.getLogger(Pipeline.class.getName());

	private static final Duration BETWEEN_RETRIES = Duration.ofSeconds(1);

	final WaveSender sender;

	/** The fault that it is retrying. */
	volatile @Nullable String fault;

	/** Why it holds a poll back until another version is served. */
	volatile @Nullable String pause;

	/** The records that it has polled and not committed. */
	volatile int inHand;

	final Consumer<?, ?> consumer;

	private final Pipeline pipeline;

	PipelineConsumer(Pipeline pipeline, Consumer<?, ?> consumer) {
		this.pipeline = pipeline;
		this.consumer = consumer;
		this.sender = new WaveSender(pipeline, this);
	}

	void handle(List<ConsumerRecord<byte[], byte[]>> records) {
		this.inHand = records.size();
		try {
			this.pipeline.topics.requireWritable(this.pipeline.options.to());
			this.sender.deliver(this.pipeline.scorer.score(records), committed -> {
				long bad = committed.stream().filter(done -> done.problem != null).count();
				this.pipeline.deadLetters.add(bad);
				this.pipeline.answered.add(committed.size() - bad);
				this.inHand = records.size() - committed.size();
			}).ifPresent(this.pipeline::halt);
			this.fault = null;
			this.pause = null;
		}
		catch (SwapGuard.Paused held) {
			if (!Objects.equals(held.getMessage(), this.pause)) {
				LOG.log(Level.ERROR, "The Kafka pipeline '" + this.pipeline.options.name() + "' has paused. "
						+ held.getMessage() + " " + held.example);
			}
			this.pause = held.getMessage();
			rewind(records);
		}
		catch (RuntimeException failure) {
			this.pause = null;
			if (failure instanceof TopicException refused) {
				this.pipeline.pauseIfUnusable(refused.topic);
			}
			Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
			retrying(String.valueOf(((failure instanceof TfException) ? failure : cause).getMessage()));
			rewind(records);
		}
	}

	/** Waits for the group's offsets and tells health so. A poll would wait silently. */
	void awaitOffsets(Set<TopicPartition> partitions) {
		while (this.pipeline.isRunning()) {
			try {
				committedOffsets(partitions).values().forEach(this.pipeline.swaps::readCommitted);
				clearStatus();
				return;
			}
			catch (TimeoutException stillHeld) {
				this.pipeline.retries.increment();
			}
		}
	}

	void clearStatus() {
		this.pause = null;
		this.fault = null;
		this.inHand = 0;
	}

	private void retrying(String reason) {
		if (!reason.equals(this.fault)) {
			LOG.log(Level.WARNING, "The Kafka pipeline '" + this.pipeline.options.name() + "' will retry: " + reason);
		}
		this.fault = reason;
	}

	private Map<TopicPartition, OffsetAndMetadata> committedOffsets(Set<TopicPartition> partitions) {
		try {
			return this.consumer.committed(partitions, ClientSettings.BROKER_CALL);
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
		while (this.pipeline.isRunning()) {
			this.pipeline.retries.increment();
			LockSupport.parkNanos(BETWEEN_RETRIES.toNanos());
			try {
				firsts.keySet().retainAll(this.consumer.assignment());
				committedOffsets(firsts.keySet()).forEach((partition, offset) -> firsts.merge(partition,
						(offset != null) ? offset.offset() : 0, Math::max));
				firsts.forEach(this.consumer::seek);
				confirmMembership(firsts);
				if (records.stream()
					.allMatch(record -> record.offset() < firsts.getOrDefault(partition(record), Long.MAX_VALUE))) {
					clearStatus();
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
	 * A consumer that was cut off may not know that its partitions have gone to another
	 * process. Committing the offsets where they are tells it, so that it joins the group
	 * again before it answers anything.
	 */
	private void confirmMembership(Map<TopicPartition, Long> offsets) {
		try {
			if (!this.pipeline.options.exactlyOnce()) {
				Map<TopicPartition, OffsetAndMetadata> unmoved = new HashMap<>();
				offsets.forEach((partition, offset) -> unmoved.put(partition, this.pipeline.swaps.offset(offset)));
				this.consumer.commitSync(unmoved, ClientSettings.BROKER_CALL);
			}
		}
		catch (CommitFailedException | RebalanceInProgressException replaced) {
			LOG.log(Level.DEBUG, "The next poll joins the group again", replaced);
		}
	}

	private static TopicPartition partition(ConsumerRecord<?, ?> record) {
		return new TopicPartition(record.topic(), record.partition());
	}

}
