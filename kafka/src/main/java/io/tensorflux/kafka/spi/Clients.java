package io.tensorflux.kafka.spi;

import java.util.HashMap;
import java.util.Map;
import java.util.UUID;

import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.ProducerFactory;

/**
 * Makes a pipeline's Kafka clients from the application's settings, and overrules those
 * on which its guarantees rest.
 */
final class Clients {

	private Clients() {
	}

	static ConsumerFactory<byte[], byte[]> consumers(ConsumerFactory<?, ?> application, PipelineOptions options) {
		Map<String, Object> config = new HashMap<>(application.getConfigurationProperties());
		config.putIfAbsent(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest");
		config.putIfAbsent(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, 1024);
		config.put(ConsumerConfig.GROUP_ID_CONFIG, options.name());
		config.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
		if (options.exactlyOnce()) {
			config.put(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed");
		}
		return new DefaultKafkaConsumerFactory<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
	}

	static DefaultKafkaProducerFactory<byte[], byte[]> producers(ProducerFactory<?, ?> application,
			PipelineOptions options) {
		Map<String, Object> config = new HashMap<>(application.getConfigurationProperties());
		config.putIfAbsent(ProducerConfig.BATCH_SIZE_CONFIG, 128 << 10);
		// A killed process holds its partitions up until its open transaction times out.
		config.putIfAbsent(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG, 20_000);
		config.put(ProducerConfig.ACKS_CONFIG, "all");
		config.put(ProducerConfig.ENABLE_IDEMPOTENCE_CONFIG, true);
		// A record that was given up on could be overtaken by a later one of its key.
		config.put(ProducerConfig.RETRIES_CONFIG, Integer.MAX_VALUE);
		config.put(ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG, Integer.MAX_VALUE);
		config.remove(ProducerConfig.TRANSACTIONAL_ID_CONFIG);
		DefaultKafkaProducerFactory<byte[], byte[]> factory = new DefaultKafkaProducerFactory<>(config,
				new ByteArraySerializer(), new ByteArraySerializer());
		factory.setPhysicalCloseTimeout(5);
		if (options.exactlyOnce()) {
			// The group fences a process that has lost its partitions, so the id need not
			// outlive it.
			factory.setTransactionIdPrefix("tensorflux-" + options.name() + "-" + UUID.randomUUID() + "-");
		}
		return factory;
	}

	static int maxRecordBytes(ProducerFactory<?, ?> producers) {
		return Integer.parseInt(producers.getConfigurationProperties()
			.getOrDefault(ProducerConfig.MAX_REQUEST_SIZE_CONFIG, 1 << 20)
			.toString()
			.strip());
	}

}
