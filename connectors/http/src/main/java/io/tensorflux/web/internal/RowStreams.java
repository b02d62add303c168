package io.tensorflux.web.internal;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.function.Function;

import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.SynchronousSink;
import tools.jackson.databind.node.ObjectNode;

import io.tensorflux.FunctionSignature;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.codecs.spi.JsonLines;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.codecs.spi.PredictJson;
import io.tensorflux.protocol.internal.ClientErrors;
import io.tensorflux.protocol.internal.ModelPath;
import io.tensorflux.protocol.internal.RequestMemory;
import io.tensorflux.reactive.spi.ReactiveCalls;
import io.tensorflux.reactive.spi.ReactiveCalls.StreamCodec;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.failure.FailureKind;
import io.tensorflux.serving.spi.failure.RefusedException;
import io.tensorflux.spi.InputSpecs;

import static io.tensorflux.codecs.spi.JsonTrees.object;

/**
 * Answers newline-delimited rows as they come. Each stream reads on a thread of its own,
 * and reads on only as the client takes the answers.
 */
record RowStreams(Semaphore places) {

	private static final int ANSWERS_AHEAD = 32;

	HttpReply open(HttpCall call, ModelPath model) {
		String encoding = ContentEncodings.of(call);
		String signature = call.parameter("signature_name")
			.filter(name -> !name.isEmpty())
			.orElse(ModelVersion.DEFAULT_SIGNATURE);
		Missing missing = call.missing();
		boolean sharesState = call.parameter("state").filter("shared"::equals).isPresent();
		CallTarget target = model.target(call.context.catalog(), signature);
		// Once the reply has begun, its status can no longer report an unknown signature.
		model.lease(call.context.catalog())
			.use(version -> ClientErrors.asBadRequest(() -> version.function(signature)));
		if (!this.places.tryAcquire()) {
			throw new RefusedException(FailureKind.BUSY,
					call.options.maxStreams() + " streams are open, which is the limit.",
					"Try again later, or raise tensorflux.web.max-streams.");
		}
		call.onClose(this.places::release);
		call.memory.markAsStream();
		Flux<Row> rows = Flux
			.<Row, JsonLines>generate(
					() -> JsonLines.of(ContentEncodings.inflating(encoding, call.stream()), call.options.json(),
							call.options.maxBodySize(), () -> call.memory.tooLarge("The line")),
					(lines, sink) -> next(lines, call.memory, sink))
			.onErrorMap(IOException.class, failure -> ContentEncodings.damaged(encoding, failure))
			.subscribeOn(ReactiveCalls.streamThreads(target.invoker().threads()));
		return HttpReply.ofLines(ReactiveCalls
			.stream(rows, target, CallOptions.streamed().withDeadlineAtMost(call.options.timeout()),
					function -> codec(function, missing, call.memory))
			.contextWrite(context -> sharesState ? context.put(ReactiveCalls.SHARED_STATE, true) : context)
			.takeUntilOther(call.context.drain().timeUp())
			.onErrorResume(failure -> Mono.just(errorLine(object(), failure, call.memory)))
			.flatMapIterable(Function.identity(), ANSWERS_AHEAD)
			.doOnNext(block -> call.memory.adjust(-block.length)));
	}

	private static JsonLines next(JsonLines lines, RequestMemory stream, SynchronousSink<Row> sink) {
		try {
			// Input is awaited first, since memory may become short meanwhile.
			lines.awaitInput();
			RequestMemory memory = stream.awaitRoomForLine();
			JsonLines.Line line = lines.next(memory::chargeWaiting);
			Optional.ofNullable(line).ifPresentOrElse(read -> sink.next(new Row(read, memory)), sink::complete);
		}
		catch (InterruptedException cancelled) {
			sink.error(new TfException(StatusCode.CANCELLED, "The stream was cancelled.", ""));
		}
		catch (IOException | RuntimeException failure) {
			sink.error(failure);
		}
		return lines;
	}

	private static StreamCodec<Row, List<byte[]>> codec(ServedFunction function, Missing missing,
			RequestMemory stream) {
		FunctionSignature signature = function.signature();
		InputSpecs inputs = function.inputSpecs();
		return new StreamCodec<>(row -> ClientErrors
			.ifOutOfMemory(
					() -> CallInput.withAnyShapes(row.line.json().withMissing(missing).readRow(inputs), signature))
			.withOutputCheck(row.memory), (row, output) -> {
				try (row.memory) {
					return ClientErrors.ifOutOfMemory(() -> answerLine(row.line.number(), function.id().version(),
							ClientErrors.answerOf(output, signature), stream));
				}
				catch (TfException failure) {
					return errorLine(object("line", row.line.number()), failure, stream);
				}
			});
	}

	/** A finished line is charged without a check, as waiting would free nothing. */
	private static List<byte[]> answerLine(long number, long version, Tensors outputs, RequestMemory stream) {
		ReplyBuffer line = new ReplyBuffer(stream, bytes -> {
		}).json(json -> {
			json.writeStartObject().writeNumberProperty("line", number).writeNumberProperty("version", version);
			PredictJson.writeRow(json.writeName("prediction"), outputs);
			json.writeEndObject().writeRaw('\n');
		});
		stream.adjust(line.length);
		return line.blocks;
	}

	private static List<byte[]> errorLine(ObjectNode fields, Throwable failure, RequestMemory stream) {
		byte[] line = (fields.put("error", ClientErrors.message(failure)) + "\n").getBytes(StandardCharsets.UTF_8);
		stream.adjust(line.length);
		return List.of(line);
	}

	/** A line, with the memory that it holds until its answer is written. */
	private record Row(JsonLines.Line line, RequestMemory memory) {
	}

}
