package io.tensorflux.kafka.spi;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;

/**
 * What one pipeline does.
 *
 * @param name its name, and that of its consumer group
 * @param model the model or function
 * @param signature the model's signature
 * @param from the topic that it reads
 * @param to the topic for the answers
 * @param deadLetter the topic for bad records, or null to stop at one
 * @param exactlyOnce whether answers and offsets are committed in one transaction
 * @param readCommitted whether to read only committed records, whatever the consumer's
 * settings say
 * @param concurrency its consumers in this process
 * @param missingIsNaN whether a null for a float input means NaN
 * @param transactionIdPrefix what its transactional ids start with, or null for the
 * default
 */
public record PipelineOptions(String name, String model, String signature, String from, String to,
		@Nullable String deadLetter, boolean exactlyOnce, boolean readCommitted, int concurrency, boolean missingIsNaN,
		@Nullable String transactionIdPrefix) {

	public PipelineOptions {
		if (model.isBlank() || from.isBlank() || to.isBlank() || concurrency < 1) {
			throw new ConfigurationException("The Kafka pipeline '" + name + "' is incomplete.",
					"Set tensorflux.kafka.pipelines." + name + ".model, from and to, and a concurrency of at least 1.");
		}
		deadLetter = (deadLetter == null || deadLetter.isBlank()) ? null : deadLetter;
		transactionIdPrefix = (transactionIdPrefix == null || transactionIdPrefix.isBlank()) ? null
				: transactionIdPrefix;
		if (from.equals(to) || from.equals(deadLetter)) {
			throw new ConfigurationException(
					"The Kafka pipeline '" + name + "' writes to '" + from + "', which it also reads.",
					"Give it other topics to write to.");
		}
	}

}
