package io.tensorflux.web.internal;

import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Semaphore;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.SynchronousSink;

import org.springframework.http.HttpHeaders;

import io.tensorflux.FunctionSignature;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.codecs.spi.PredictJson;
import io.tensorflux.reactive.internal.ReactiveCalls;
import io.tensorflux.reactive.internal.StreamCodec;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.ModelCatalog;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.spi.InputSpecs;

/**
 * Answers newline-delimited rows as they come. Each stream reads on a thread of its own,
 * and reads on only as the client takes the answers.
 */
final class RowStreams {

	private static final int ANSWERS_AHEAD = 32;

	private final ModelCatalog catalog;

	private final WebOptions options;

	private final Semaphore places;

	RowStreams(ModelCatalog catalog, WebOptions options) {
		this.catalog = catalog;

		this.options = options;
		this.places = new Semaphore(options.maxStreams());
	}

	Reply open(Exchange exchange, ModelPath target) {
		String encoding = exchange.header(HttpHeaders.CONTENT_ENCODING);
		Encodings.Inflating inflating = Encodings.inflating(encoding);
		String signature = exchange.parameter("signature_name")
			.filter(name -> !name.isEmpty())
			.orElse(ModelVersion.DEFAULT_SIGNATURE);
		Missing missing = exchange.missing();
		CallTarget called = target.target(this.catalog, signature);
		// An unknown version or signature must be told by the status, before the reply
		// begins.
		target.lease(this.catalog).use(version -> ModelPath.asBadRequest(() -> version.function(signature)));
		if (!this.places.tryAcquire()) {
			throw new RefusedException(503, this.options.maxStreams() + " streams are open, which is the limit.",
					"Try again later, or raise tensorflux.web.max-streams.");
		}
		exchange.onClose(this.places::release);
		exchange.account.markAsStream();
		Flux<LineReader.Line> lines = Flux.<LineReader.Line, LineReader>generate(
				() -> new LineReader(inflating.open(exchange.stream()), this.options, exchange.account),
				RowStreams::next)
			.onErrorMap(IOException.class, failure -> Encodings.damaged(encoding, failure))
			.subscribeOn(ReactiveCalls.STREAM_THREADS);
		return Reply.lines(ReactiveCalls
			.stream(lines, called, CallOptions.streamed().withDeadlineAtMost(this.options.timeout()),
					function -> codec(function, missing, exchange.account))
			.onErrorResume(
					failure -> Mono.just(line(exchange.account, null, Map.of("error", Failures.message(failure)))))
			.flatMapIterable(answer -> answer.list, ANSWERS_AHEAD)
			.doOnNext(block -> exchange.account.adjust(-block.length)));
	}

	private static LineReader next(LineReader reader, SynchronousSink<LineReader.Line> sink) {
		try {
			Optional.ofNullable(reader.next()).ifPresentOrElse(sink::next, sink::complete);
		}
		catch (IOException | InterruptedException | RuntimeException failure) {
			sink.error(failure);
		}
		return reader;
	}

	private StreamCodec<LineReader.Line, Blocks> codec(ServedFunction function, Missing missing,
			MemoryBudget.Account account) {
		FunctionSignature signature = function.signature();
		InputSpecs inputs = function.inputSpecs();
		long version = function.id().version();
		return new StreamCodec<>(line -> RefusedException
			.ifOutOfMemory(() -> CallInput.withAnyShapes(line.json().withMissing(missing).readRow(inputs), signature))
			.withOutputCheck(line.answerMemory), (line, output) -> {
				try {
					Tensors outputs = RefusedException.ifOutOfMemory(() -> Failures.answerOf(output, signature));
					return RefusedException
						.ifOutOfMemory(() -> line(account, this.options, JsonBody.object("line", line.number, "version",
								version, "prediction", (JsonBody.Part) json -> PredictJson.writeRow(json, outputs))));
				}
				catch (TfException failure) {
					return line(account, null,
							JsonBody.object("line", line.number, "error", Failures.message(failure)));
				}
				finally {
					line.release();
				}
			});
	}

	/**
	 * A line that is ready is charged without a check, since waiting would free nothing.
	 */
	private static Blocks line(MemoryBudget.Account account, @Nullable WebOptions limits, Map<String, ?> object) {
		Blocks line = Blocks.uncharged(limits).json(json -> {
			JsonBody.writeTree(json, object);
			json.writeRaw('\n');
		});
		account.adjust(line.length);
		return line;
	}

}
