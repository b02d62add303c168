package io.tensorflux.kafka.internal;

import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;

import org.apache.kafka.clients.consumer.ConsumerRecord;

import io.tensorflux.FunctionSignature;
import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfException;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.codecs.spi.PredictJson;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.kafka.spi.PipelineOptions;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.serving.spi.failure.FailureKind;
import io.tensorflux.spi.OutputSize;

/** Turns a poll's records into what must be sent. One version answers them all. */
record PollScorer(PipelineOptions options, Invoker invoker, Supplier<CallTarget> target, long maxRecordBytes,
		SwapGuard swaps, RegistryRecords registry) {

	/** A model's deadline is meant for one caller. A whole poll might never meet it. */
	private static final CallOptions POLL = CallOptions.streamed().withDeadline(Duration.ZERO);

	/**
	 * JSON is never this much smaller than the tensors that it holds. So a larger answer
	 * cannot be sent, and is refused before it is copied.
	 */
	private static final int MAX_BYTES_PER_JSON_BYTE = 4;

	/** Returns a result for each record, in order, or throws a fault that may pass. */
	List<Delivery> score(List<ConsumerRecord<byte[], byte[]>> records) {
		Missing missing = Missing.of(this.options.missingIsNaN(),
				"set tensorflux.kafka.pipelines." + this.options.name() + ".missing=nan");
		List<Object> given = records.stream()
			.filter(record -> record.value() != null)
			.map(this.registry::value)
			.toList();
		CallResult call = this.invoker.prepare(this.target.get(), POLL, version -> {
			RecordValues reader = RecordValues.of(version.function());
			return given.stream().map(value -> input(reader, value, missing)).toList();
		}).await();
		Iterator<Object> values = given.iterator();
		Iterator<CallOutput> outputs = call.outputs().iterator();
		Map<String, String> answeredBy = new TreeMap<>(Map.of("tensorflux-model", this.options.model(),
				"tensorflux-model-version", Long.toString(call.function().id().version())));
		List<Delivery> poll = records.stream()
			.map(record -> (record.value() == null) ? new Delivery(record, null, null, Map.of(), this.options)
					: delivery(record, values.next(), outputs.next(), answeredBy, call.function().signature()))
			.toList();
		this.swaps.check(call.function(), poll, value -> input(RecordValues.of(call.function()), value, missing));
		return poll;
	}

	private CallInput input(RecordValues values, Object value, Missing missing) {
		return values.input(value, missing).withOutputCheck(this::checkSize);
	}

	private void checkSize(OutputSize answer) {
		if (answer.bytes() > MAX_BYTES_PER_JSON_BYTE * this.maxRecordBytes) {
			throw new InvalidInputException("Its answer of " + answer.bytes() + " bytes is too large to send.",
					"Raise the producer's max.request.size and the topic's max.message.bytes.");
		}
	}

	private Delivery delivery(ConsumerRecord<byte[], byte[]> record, Object value, CallOutput output,
			Map<String, String> answeredBy, FunctionSignature signature) {
		try {
			return new Delivery(record, value, JsonBody.toBytes(json -> PredictJson.writeRow(json, output.get())),
					answeredBy, this.options);
		}
		catch (TfException failure) {
			if (!FailureKind.of(failure).isInputsFault()) {
				// The fault is logged, and health shows it.
				throw ErrorText.withoutValues(failure);
			}
			Delivery bad = new Delivery(record, value, null, answeredBy, this.options);
			bad.reject(String.valueOf(failure.getMessage()), (value instanceof RegistryRecords.Unreadable unreadable)
					? unreadable.logged() : forTheLog(failure, signature));
			return bad;
		}
		catch (RuntimeException unexpected) {
			throw new IllegalStateException(ErrorText.withoutValues(unexpected));
		}
	}

	/** The names of inputs are the model's own, so the log may say which are at fault. */
	private static String forTheLog(TfException failure, FunctionSignature signature) {
		List<String> inputs = signature.inputs()
			.stream()
			.map(TensorSpec::name)
			.filter(name -> Pattern.compile("\\b" + Pattern.quote(name) + "\\b").matcher(failure.problem()).find())
			.toList();
		return ErrorText.withoutValues(failure).getMessage()
				+ (inputs.isEmpty() ? "" : " It names the inputs " + inputs + ".");
	}

}
