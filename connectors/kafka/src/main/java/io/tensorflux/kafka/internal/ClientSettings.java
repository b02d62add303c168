package io.tensorflux.kafka.internal;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

import org.springframework.beans.BeanUtils;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.ProducerFactory;

import io.tensorflux.kafka.spi.PipelineOptions;

/**
 * The settings of a pipeline's Kafka clients. They are the application's, except for
 * those on which the pipeline's guarantees rest.
 */
final class ClientSettings {

	/** Any call to the broker comes back after this long, so that a stop is noticed. */
	static final Duration BROKER_CALL = Duration.ofSeconds(10);

	private static final int HOUR_MS = 3_600_000;

	final Map<String, Object> consumer;

	final Map<String, Object> producer;

	/**
	 * How long a record may wait for the broker. It is given up well before the group
	 * could hand its partition to another process, since it might otherwise arrive after
	 * that process's newer answers. Only a transaction also shuts out a request that is
	 * held up in the network itself.
	 */
	final Duration patience;

	final long maxRequestBytes;

	final long batchBytes;

	/** How many batches the producer can hold before it sends some of its own accord. */
	final long maxOpenBatches;

	/** What each transactional id starts with. A broker grants rights by that. */
	final String transactionIdPrefix;

	private final ConsumerFactory<?, ?> consumers;

	ClientSettings(ConsumerFactory<?, ?> consumers, ProducerFactory<?, ?> producers, PipelineOptions options) {
		this.consumers = consumers;
		this.transactionIdPrefix = Objects.requireNonNullElse(options.transactionIdPrefix(),
				Objects.toString(producers.getTransactionIdPrefix(), "") + "tensorflux-" + options.name() + "-");
		this.consumer = new HashMap<>(consumers.getConfigurationProperties());
		this.consumer.putIfAbsent(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest");
		this.consumer.putIfAbsent(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, 1024);
		this.consumer.put(ConsumerConfig.GROUP_ID_CONFIG, options.name());
		this.consumer.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
		this.consumer.put(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, false);
		if (options.readCommitted() || options.exactlyOnce()) {
			this.consumer.put(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed");
		}
		this.patience = Duration
			.ofMillis(Math.min(number(this.consumer, ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG, 45_000),
					number(this.consumer, ConsumerConfig.MAX_POLL_INTERVAL_MS_CONFIG, 300_000)) / 2);

		this.producer = new HashMap<>(producers.getConfigurationProperties());
		this.producer.putIfAbsent(ProducerConfig.BATCH_SIZE_CONFIG, 256 << 10);
		// A killed process holds its partitions up until its open transaction times out.
		this.producer.putIfAbsent(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG, 20_000);
		this.producer.put(ProducerConfig.ACKS_CONFIG, "all");
		this.producer.put(ProducerConfig.ENABLE_IDEMPOTENCE_CONFIG, true);
		// The sender alone decides when a batch leaves, and when it is given up.
		this.producer.put(ProducerConfig.LINGER_MS_CONFIG, HOUR_MS);
		this.producer.put(ProducerConfig.RETRIES_CONFIG, Integer.MAX_VALUE);
		this.producer.put(ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG, Integer.MAX_VALUE);
		this.producer.put(ProducerConfig.MAX_BLOCK_MS_CONFIG, this.patience.toMillis());

		this.maxRequestBytes = number(this.producer, ProducerConfig.MAX_REQUEST_SIZE_CONFIG, 1 << 20);
		this.batchBytes = number(this.producer, ProducerConfig.BATCH_SIZE_CONFIG, 0);
		long memory = number(this.producer, ProducerConfig.BUFFER_MEMORY_CONFIG, 32 << 20);
		this.maxOpenBatches = Math.max(1, memory / Math.max(1, this.batchBytes));
	}

	Producer<byte[], byte[]> newProducer(@Nullable String transactionalId) {
		Map<String, Object> settings = new HashMap<>(this.producer);
		settings.compute(ProducerConfig.TRANSACTIONAL_ID_CONFIG, (name, users) -> transactionalId);
		return new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
	}

	/** Makes the deserialiser that the application's own consumers would have. */
	Deserializer<?> valueDeserializer() {
		Deserializer<?> deserializer = this.consumers.getValueDeserializer();
		if (deserializer == null) {
			String name = ConsumerConfig.VALUE_DESERIALIZER_CLASS_CONFIG;
			Object type = this.consumer.getOrDefault(name, ByteArrayDeserializer.class);
			deserializer = (Deserializer<?>) BeanUtils
				.instantiateClass((Class<?>) ConfigDef.parseType(name, type, ConfigDef.Type.CLASS));
		}
		deserializer.configure(this.consumer, false);
		return deserializer;
	}

	private static long number(Map<String, Object> settings, String name, int usual) {
		return Long.parseLong(settings.getOrDefault(name, usual).toString().strip());
	}

}
