package io.tensorflux.web.internal;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

import org.springframework.http.HttpHeaders;

import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.reactive.internal.ReactiveCalls;
import io.tensorflux.serving.spi.CallDecoder;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.LeasedVersion;
import io.tensorflux.serving.spi.ModelCatalog;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;

/**
 * Takes a request from its body through the {@link Invoker} to its reply, for either
 * protocol. Small ones are parsed and written on the thread at hand, and large ones on a
 * pool of their own, whose size bounds the memory that parsing takes in passing.
 */
final class InferenceHandler {

	private static final int SMALL_BYTES = 64 << 10;

	private final Scheduler large = Schedulers.newParallel("tensorflux-json",
			Runtime.getRuntime().availableProcessors(), true);

	private final ModelCatalog catalog;

	private final Invoker invoker;

	private final WebOptions options;

	private final CallOptions callOptions;

	InferenceHandler(ModelCatalog catalog, Invoker invoker, WebOptions options) {
		this.catalog = catalog;
		this.invoker = invoker;
		this.options = options;
		this.callOptions = CallOptions.single().withDeadlineAtMost(options.timeout());
	}

	/** Reads and inflates a body. */
	Mono<Bytes> body(Exchange exchange) {
		String encoding = exchange.header(HttpHeaders.CONTENT_ENCODING);
		Encodings.Inflating inflating = Encodings.inflating(encoding);
		Mono<Bytes> sent = exchange.read(
				new Bytes("The body", exchange.contentLength(), this.options, exchange.account::charge),
				this.options.timeout());
		return Encodings.isPlain(encoding) ? sent : sent.flatMap(packed -> onLargePool(() -> Mono.fromSupplier(() -> {
			Bytes body = new Bytes("The inflated body", -1, this.options, exchange.account::charge);
			try (InputStream in = inflating.open(new ByteArrayInputStream(packed.array, 0, packed.length))) {
				body.readAll(in, () -> exchange.account.charge(0));
				packed.discard();
				return body;
			}
			catch (IOException failure) {
				throw Encodings.damaged(encoding, failure);
			}
		})));
	}

	Mono<Reply> answer(Exchange exchange, ModelPath path, RequestReader reader) {
		return body(exchange).flatMap(body -> {
			Request request = new Request(exchange, body, reader);
			CallTarget target = path.target(this.catalog, ModelVersion.DEFAULT_SIGNATURE);
			Supplier<Mono<CallResult>> call = () -> ReactiveCalls.call(this.invoker, target, this.callOptions, request);
			return ((body.length <= SMALL_BYTES) ? call.get() : onLargePool(call)).flatMap(request::encode);
		});
	}

	void close() {
		this.large.dispose();
	}

	/**
	 * Whatever the work signals leaves the pool again, because the application's filters
	 * run next and must not hold one of its few threads.
	 */
	private <T> Mono<T> onLargePool(Supplier<Mono<T>> work) {
		return Mono.defer(work).subscribeOn(this.large).publishOn(ReactiveCalls.STREAM_THREADS);
	}

	/** Reads the body of one protocol's request. */
	@FunctionalInterface
	interface RequestReader {

		/**
		 * Reads for the version that will answer.
		 * @param functions gives the version's function for a signature's name. The call
		 * goes to the one that was asked for last.
		 */
		Decoded read(Bytes body, ModelVersion version, Function<String, ServedFunction> functions);

	}

	/**
	 * A request that has been read.
	 *
	 * @param input its arguments
	 * @param writer makes the reply from the outputs
	 */
	record Decoded(CallInput input, Function<Tensors, Reply> writer) {
	}

	/** One request, which remembers from decoding how to encode its reply. */
	private final class Request implements CallDecoder {

		private final Exchange exchange;

		private final Bytes body;

		private final RequestReader reader;

		private @Nullable Decoded decoded;

		Request(Exchange exchange, Bytes body, RequestReader reader) {
			this.exchange = exchange;
			this.body = body;
			this.reader = reader;
		}

		@Override
		public List<CallInput> decode(LeasedVersion version) {
			Decoded read = RefusedException.ifOutOfMemory(
					() -> this.reader.read(this.body, version.version(), signature -> function(version, signature)));
			this.decoded = read;
			this.body.discard();
			return List.of(read.input()
				.withOutputCheck(new AnswerMemory(InferenceHandler.this.options, this.exchange.account)));
		}

		/**
		 * If the queue is full, a large request is refused unread, so that it takes no
		 * time from the model.
		 */
		private ServedFunction function(LeasedVersion version, String signature) {
			ServedFunction function = ModelPath.asBadRequest(() -> version.function(signature));
			if (this.body.length > SMALL_BYTES) {
				function.requireRoom();
			}
			return function;
		}

		Mono<Reply> encode(CallResult result) {
			Tensors outputs = RefusedException
				.ifOutOfMemory(() -> Failures.answerOf(result.only(), result.function().signature()));
			long bytes = 0;
			for (Tensor output : outputs.values()) {
				bytes += output.byteSize() + output.size();
			}
			Supplier<Mono<Reply>> write = () -> Mono
				.just(RefusedException.ifOutOfMemory(() -> Objects.requireNonNull(this.decoded).writer().apply(outputs))
					.with(Reply.VERSION_HEADER, Long.toString(result.function().id().version())));
			// As JSON, numbers take several times their bytes.
			return (4 * bytes <= SMALL_BYTES) ? write.get() : onLargePool(write);
		}

	}

}
