package io.tensorflux.kafka.spi;

import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.serving.spi.json.JsonBody;
import io.tensorflux.serving.spi.json.PredictJson;
import io.tensorflux.spi.OutputSize;

/**
 * Turns the records of one poll into what must be sent for them. One version answers them
 * all.
 */
final class Scorer {

	/**
	 * Faults that are the record's. Any other is the model's or the machine's, and is
	 * retried.
	 */
	private static final Set<StatusCode> BAD_RECORD = Set.of(StatusCode.INVALID_ARGUMENT, StatusCode.OUT_OF_RANGE,
			StatusCode.UNIMPLEMENTED);

	/** A model's deadline is for one caller, and a whole poll might never meet it. */
	private static final CallOptions POLL = CallOptions.streamed().withDeadline(Duration.ZERO);

	/**
	 * JSON is never this much smaller than the tensors that it holds. So a larger answer
	 * cannot be sent, and is refused before it is copied.
	 */
	private static final int MAX_BYTES_PER_JSON_BYTE = 4;

	/** Room for a record's framing, within the producer's limit. */
	private static final int OVERHEAD = 128;

	private static final int MAX_REASON = 1000;

	private final PipelineOptions options;

	private final Invoker invoker;

	private final Supplier<CallTarget> target;

	private final int maxRecordBytes;

	Scorer(PipelineOptions options, Invoker invoker, Supplier<CallTarget> target, int maxRecordBytes) {
		this.options = options;
		this.invoker = invoker;
		this.target = target;
		this.maxRecordBytes = maxRecordBytes;
	}

	/** Returns a result for each record, in order, or throws a fault that may pass. */
	List<Scored> score(List<ConsumerRecord<byte[], byte[]>> records) {
		CallResult call = this.invoker.prepare(this.target.get(), POLL, version -> {
			RecordValues values = RecordValues.of(version.function());
			return records.stream()
				.map(ConsumerRecord::value)
				.filter(Objects::nonNull)
				.map(value -> values.input(value).withOutputCheck(this::checkSize))
				.toList();
		}).await();
		Iterator<CallOutput> outputs = call.outputs().iterator();
		Map<String, String> answeredBy = new TreeMap<>(Map.of("tensorflux-model", this.options.model(),
				"tensorflux-model-version", Long.toString(call.function().id().version())));
		return records.stream()
			.map(record -> (record.value() == null)
					? new Scored(record, outgoing(this.options.to(), record, null, Map.of()), null)
					: result(record, outputs.next(), answeredBy))
			.toList();
	}

	private void checkSize(OutputSize answer) {
		if (answer.bytes() > (long) MAX_BYTES_PER_JSON_BYTE * this.maxRecordBytes) {
			throw tooLarge(answer.bytes());
		}
	}

	private static InvalidInputException tooLarge(long bytes) {
		return new InvalidInputException("Its answer of " + bytes + " bytes is too large to send.",
				"Raise the producer's max.request.size and the topic's max.message.bytes.");
	}

	private Scored result(ConsumerRecord<byte[], byte[]> record, CallOutput output, Map<String, String> answeredBy) {
		try {
			byte[] answer = JsonBody.toBytes(json -> PredictJson.writeRow(json, output.get()));
			ProducerRecord<byte[], byte[]> outgoing = outgoing(this.options.to(), record, answer, answeredBy);
			if (!fits(outgoing)) {
				throw tooLarge(answer.length);
			}
			return new Scored(record, outgoing, null);
		}
		catch (TfException failure) {
			if (!BAD_RECORD.contains(failure.code())) {
				throw failure;
			}
			String message = String.valueOf(failure.getMessage());
			String reason = message.substring(0, Math.min(MAX_REASON, message.length()));
			Map<String, String> headers = new TreeMap<>(answeredBy);
			headers.putAll(Map.of("tensorflux-error", reason, "tensorflux-source", Scored.place(record)));
			String topic = this.options.deadLetter();
			return new Scored(record,
					Optional.ofNullable(topic)
						.map(name -> outgoing(name, record, record.value(), headers))
						.filter(this::fits)
						.orElse(null),
					reason);
		}
	}

	private boolean fits(ProducerRecord<byte[], byte[]> record) {
		return OVERHEAD + Stream
			.concat(Stream.of(record.key(), record.value()),
					Arrays.stream(record.headers().toArray())
						.flatMap(header -> Stream.of(header.key().getBytes(StandardCharsets.UTF_8), header.value())))
			.filter(Objects::nonNull)
			.mapToLong(bytes -> bytes.length + (long) Integer.BYTES)
			.sum() <= this.maxRecordBytes;
	}

	private static ProducerRecord<byte[], byte[]> outgoing(String topic, ConsumerRecord<byte[], byte[]> record,
			byte @Nullable [] value, Map<String, String> added) {
		Headers headers = new RecordHeaders(record.headers().toArray());
		added.forEach((name, text) -> headers.remove(name).add(name, text.getBytes(StandardCharsets.UTF_8)));
		return new ProducerRecord<>(topic, null, record.key(), value, headers);
	}

	/**
	 * What became of a record.
	 *
	 * @param source the record
	 * @param outgoing what to send, or null if it is bad and has nowhere to go
	 * @param problem why it is bad, if it is
	 */
	record Scored(ConsumerRecord<byte[], byte[]> source, @Nullable ProducerRecord<byte[], byte[]> outgoing,
			@Nullable String problem) {

		static String place(ConsumerRecord<?, ?> record) {
			return record.topic() + "-" + record.partition() + "@" + record.offset();
		}

	}

}
