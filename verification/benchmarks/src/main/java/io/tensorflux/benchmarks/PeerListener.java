package io.tensorflux.benchmarks;

import java.util.Map;

import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListener;
import tools.jackson.databind.json.JsonMapper;

/**
 * A listener on Spring for Apache Kafka that calls TF Java for each record. It does not
 * wait for acknowledgements.
 */
public final class PeerListener {

	private PeerListener() {
	}

	/** Takes the broker's address. */
	@SuppressWarnings("FutureReturnValueIgnored")
	public static void main(String[] args) {
		HandWritten model = new HandWritten();
		KafkaTemplate<byte[], byte[]> template = new KafkaTemplate<>(
				new DefaultKafkaProducerFactory<>(Map.<String, Object>of("bootstrap.servers", args[0]),
						new ByteArraySerializer(), new ByteArraySerializer()));
		ContainerProperties properties = new ContainerProperties("peer.in");
		properties.setMessageListener(
				(MessageListener<byte[], byte[]>) record -> template.send("peer.out", record.key(), JsonMapper.shared()
					.writeValueAsBytes(model.scores(JsonMapper.shared().readValue(record.value(), float[].class)))));
		new KafkaMessageListenerContainer<>(new DefaultKafkaConsumerFactory<>(
				Map.<String, Object>of("bootstrap.servers", args[0], "group.id", "peer", "auto.offset.reset",
						"earliest", "isolation.level", "read_committed"),
				new ByteArrayDeserializer(), new ByteArrayDeserializer()), properties)
			.start();
	}

}
