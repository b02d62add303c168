package io.tensorflux.kafka.internal;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;

import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.DescribeConfigsOptions;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

import org.springframework.core.NestedExceptionUtils;

import io.tensorflux.kafka.spi.PipelineOptions;

/**
 * Asks the broker whether a pipeline's topics exist and may be used. The clients would
 * not tell: a consumer waits in silence for a missing topic, and a producer has the
 * broker create it.
 * <p>
 * A producer cannot be told not to ask for a topic, so one that is deleted between two
 * checks may still be created again.
 */
final class TopicChecker {

	private static final int TIMEOUT_MS = (int) ClientSettings.BROKER_CALL.toMillis();

	private final PipelineOptions options;

	private final ClientSettings clients;

	/** The reader and the writer may have different credentials. */
	private final Map<AclOperation, Admin> admins = new ConcurrentHashMap<>();

	private final Map<String, String> problems = new ConcurrentHashMap<>();

	private final Map<String, Long> maxBatchBytes = new ConcurrentHashMap<>();

	volatile boolean checked;

	TopicChecker(PipelineOptions options, ClientSettings clients) {
		this.options = options;
		this.clients = clients;
	}

	/** Checks all topics, waits for the broker's answers, and returns new problems. */
	synchronized List<String> check() {
		List<String> before = List.copyOf(this.problems.values());
		check("input", this.options.from(), AclOperation.READ);
		check("output", this.options.to(), AclOperation.WRITE);
		Optional.ofNullable(this.options.deadLetter())
			.ifPresent(topic -> check("dead-letter", topic, AclOperation.WRITE));
		this.checked = true;
		return this.problems.values().stream().filter(problem -> !before.contains(problem)).toList();
	}

	/** Returns what was wrong with that topic at the last check. */
	Optional<String> problem(@Nullable String topic) {
		return Optional.ofNullable(topic).map(this.problems::get);
	}

	/** Throws unless records may be sent to that topic. */
	void requireWritable(String topic) {
		if (!this.checked) {
			check();
		}
		problem(topic).ifPresent(problem -> {
			throw new TopicException(topic, problem);
		});
	}

	/** Returns the topic's {@code max.message.bytes}, if the broker tells it. */
	long maxBatchBytes(String topic) {
		return this.maxBatchBytes.getOrDefault(topic, Long.MAX_VALUE);
	}

	private void check(String role, String topic, AclOperation use) {
		String denied = "may not be " + ((use == AclOperation.READ) ? "read" : "written") + ". Grant the pipeline "
				+ use + " on it.";
		String problem;
		try {
			Admin admin = this.admins.computeIfAbsent(use,
					absent -> Admin.create((use == AclOperation.READ) ? this.clients.consumer : this.clients.producer));
			DescribeTopicsOptions asked = new DescribeTopicsOptions().includeAuthorizedOperations(true)
				.timeoutMs(TIMEOUT_MS);
			TopicDescription described = Objects
				.requireNonNull(admin.describeTopics(List.of(topic), asked).allTopicNames().get().get(topic));
			// Some services that speak Kafka's protocol list no operations.
			Set<AclOperation> allowed = Objects.requireNonNullElse(described.authorizedOperations(), Set.of());
			problem = (allowed.isEmpty() || allowed.contains(use)) ? null : denied;
			if (use == AclOperation.WRITE && allowed.contains(AclOperation.DESCRIBE_CONFIGS)) {
				ConfigResource config = new ConfigResource(ConfigResource.Type.TOPIC, topic);
				DescribeConfigsOptions inTime = new DescribeConfigsOptions().timeoutMs(TIMEOUT_MS);
				Optional.ofNullable(admin.describeConfigs(List.of(config), inTime).all().get().get(config))
					.map(settings -> settings.get(TopicConfig.MAX_MESSAGE_BYTES_CONFIG))
					.map(ConfigEntry::value)
					.ifPresent(limit -> this.maxBatchBytes.put(topic, Long.parseLong(limit)));
			}
		}
		catch (ExecutionException | KafkaException failure) {
			Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
			if (cause instanceof UnknownTopicOrPartitionException) {
				problem = "does not exist. Create it.";
			}
			else if (cause instanceof TopicAuthorizationException) {
				problem = denied;
			}
			else {
				problem = "cannot be reached: "
						+ ((cause instanceof TimeoutException) ? "the broker does not answer." : cause.getMessage());
			}
		}
		catch (InterruptedException stopping) {
			Thread.currentThread().interrupt();
			return;
		}
		String found = (problem != null) ? "The " + role + " topic '" + topic + "' " + problem : null;
		this.problems.compute(topic, (name, earlier) -> found);
	}

	synchronized void close() {
		this.admins.values().forEach(admin -> admin.close(Duration.ZERO));
		this.admins.clear();
		this.checked = false;
	}

}
