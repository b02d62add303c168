package io.tensorflux.kafka.internal;

import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

import org.apache.commons.lang3.StringUtils;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;

import io.tensorflux.kafka.spi.PipelineOptions;

/**
 * What is to be sent for one record. At first that is its answer. Each rejection replaces
 * it: with a dead letter, then with a note that only says where the record is, and then
 * with nothing.
 */
final class Delivery {

	private static final int MAX_REASON = 1000;

	/** A note must fit a topic with a small limit, so its key and reason are short. */
	private static final int MAX_IN_NOTE = 160;

	/** The most that Kafka adds to a record, and to each of its headers. */
	private static final int RECORD_FRAMING = 21;

	private static final int HEADER_FRAMING = 10;

	final ConsumerRecord<byte[], byte[]> source;

	/** The record's value as {@link RecordValues} takes it, or null for a tombstone. */
	final @Nullable Object value;

	final TopicPartition partition;

	/** Whether it must be sent alone, because a batch with it was refused as a whole. */
	boolean alone;

	/** Why the record is bad, or null if it has an answer. */
	@Nullable String problem;

	/** The same for the log, which must not quote the record. */
	String loggedProblem = "";

	private final @Nullable String deadLetterTopic;

	private final Map<String, String> answeredBy;

	private @Nullable ProducerRecord<byte[], byte[]> outgoing;

	private boolean isNote;

	Delivery(ConsumerRecord<byte[], byte[]> source, @Nullable Object value, byte @Nullable [] answer,
			Map<String, String> answeredBy, PipelineOptions options) {
		this.source = source;
		this.value = value;
		this.partition = new TopicPartition(source.topic(), source.partition());
		this.deadLetterTopic = options.deadLetter();
		this.answeredBy = answeredBy;
		this.outgoing = record(options.to(), source.key(), answer, ValueHeaders.others(source.headers()), answeredBy);
	}

	boolean hasSomewhereToGo() {
		return this.outgoing != null;
	}

	ProducerRecord<byte[], byte[]> outgoing() {
		return Objects.requireNonNull(this.outgoing);
	}

	/** Gives up what was to be sent, for a reason that does not quote the record. */
	void reject(String reason) {
		reject(reason, reason);
	}

	/** Gives up what was to be sent, for the next best thing. */
	void reject(String reason, String logged) {
		this.loggedProblem = (this.loggedProblem + " " + logged.replaceAll("\\p{Cntrl}", " ")).strip();
		if (this.deadLetterTopic == null || this.isNote) {
			this.outgoing = null;
			this.problem = (this.problem == null) ? reason : this.problem + " " + reason;
		}
		else if (this.problem == null) {
			this.problem = reason;
			Map<String, String> added = new TreeMap<>(this.answeredBy);
			added.put("tensorflux-error", StringUtils.left(reason, MAX_REASON));
			added.put("tensorflux-source", place());
			// It has the old value, so the headers that describe that stay.
			this.outgoing = record(this.deadLetterTopic, this.source.key(), this.source.value(),
					this.source.headers().toArray(), added);
		}
		else {
			this.isNote = true;
			// A compacted topic needs a key, and would take a null value as a deletion.
			byte[] key = this.source.key();
			this.outgoing = record(this.deadLetterTopic,
					(key != null && key.length <= MAX_IN_NOTE) ? key : place().getBytes(StandardCharsets.UTF_8),
					new byte[0], new Header[0],
					Map.of("tensorflux-error", StringUtils.left(this.problem, MAX_IN_NOTE), "tensorflux-source",
							place(), "tensorflux-omitted-bytes", Integer.toString(length(this.source.value()))));
		}
	}

	/** Returns the most room that the outgoing record can take in a batch. */
	long bytes() {
		long bytes = (long) RECORD_FRAMING + length(outgoing().key()) + length(outgoing().value());
		for (Header header : outgoing().headers()) {
			bytes += HEADER_FRAMING + header.key().getBytes(StandardCharsets.UTF_8).length + length(header.value());
		}
		return bytes;
	}

	String place() {
		return this.partition + "@" + this.source.offset();
	}

	private static ProducerRecord<byte[], byte[]> record(String topic, byte @Nullable [] key, byte @Nullable [] value,
			Header[] kept, Map<String, String> added) {
		Headers headers = new RecordHeaders(kept);
		added.forEach((name, text) -> headers.remove(name).add(name, text.getBytes(StandardCharsets.UTF_8)));
		return new ProducerRecord<>(topic, null, key, value, headers);
	}

	private static int length(byte @Nullable [] bytes) {
		return (bytes != null) ? bytes.length : 0;
	}

}
