package io.tensorflux.web.internal;

import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Semaphore;

import org.springframework.http.HttpHeaders;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.SynchronousSink;

import io.tensorflux.FunctionSignature;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.internal.call.Origin;
import io.tensorflux.internal.json.JsonBody;
import io.tensorflux.internal.json.PredictJson;
import io.tensorflux.reactive.internal.batch.BatchStream;
import io.tensorflux.reactive.internal.batch.Batcher;
import io.tensorflux.reactive.internal.batch.Codec;
import io.tensorflux.reactive.internal.batch.Threads;
import io.tensorflux.reactive.internal.batch.Unit;

/**
 * Answers newline-delimited rows as they come. Each stream reads on a thread of its own,
 * and reads on only as the client takes the answers.
 */
final class RowStreams {

	private static final int ANSWERS_AHEAD = 32;

	private final Catalog catalog;

	private final Inference inference;

	private final WebOptions options;

	private final Semaphore places;

	RowStreams(Catalog catalog, Inference inference, WebOptions options) {
		this.catalog = catalog;
		this.inference = inference;
		this.options = options;
		this.places = new Semaphore(options.maxStreams());
	}

	Reply open(Exchange exchange, Target target) {
		String encoding = exchange.header(HttpHeaders.CONTENT_ENCODING);
		Encodings.Inflating inflating = Encodings.inflating(encoding);
		String signature = exchange.parameter("signature_name")
			.filter(name -> !name.isEmpty())
			.orElse(ModelVersion.DEFAULT_SIGNATURE);
		GraphFunction first = target.lease(this.catalog).use(version -> Target.function(version, signature));
		GraphFunction function = target.route().function(this.catalog.model(target.name()), signature);
		if (!this.places.tryAcquire()) {
			throw new Refusal(503, this.options.maxStreams() + " streams are open, which is the limit.",
					"Try again later, or raise tensorflux.web.max-streams.");
		}
		exchange.onClose(this.places::release);
		Flux<LineReader.Line> lines = Flux.<LineReader.Line, LineReader>generate(
				() -> new LineReader(inflating.open(exchange.stream()), this.options, exchange.account),
				RowStreams::next)
			.onErrorMap(IOException.class, failure -> Encodings.damaged(encoding, failure))
			.subscribeOn(Threads.STREAMS);
		return Reply.lines(BatchStream
			.through(lines, function, this.inference.deadline(Batcher.of(first)),
					version -> codec(version, exchange.account))
			.onErrorResume(failure -> Mono.just(line(exchange.account, Map.of("error", Reply.message(failure)))))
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

	private static Codec<LineReader.Line, Blocks> codec(GraphFunction function, Budget.Account account) {
		FunctionSignature signature = function.signature();
		long version = Origin.of(function).version();
		return new Codec<>(
				line -> Refusal.ifOutOfMemory(
						() -> Unit.withAnyShapes(PredictJson.readRow(line.json(), signature.inputs()), signature)),
				(line, unit) -> {
					try {
						Tensors outputs = Refusal.ifOutOfMemory(() -> Inference.result(unit, signature));
						return Refusal.ifOutOfMemory(() -> line(account, JsonBody.object("line", line.number, "version",
								version, "prediction", (JsonBody.Part) json -> PredictJson.writeRow(json, outputs))));
					}
					catch (TfException failure) {
						return line(account, JsonBody.object("line", line.number, "error", Reply.message(failure)));
					}
					finally {
						line.release();
					}
				});
	}

	private static Blocks line(Budget.Account account, Map<String, ?> object) {
		Blocks line = Blocks.uncharged().json(json -> {
			JsonBody.writeTree(json, object);
			json.writeRaw('\n');
		});
		account.adjust(line.length);
		return line;
	}

}
