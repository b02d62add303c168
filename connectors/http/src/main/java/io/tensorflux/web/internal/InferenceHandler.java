package io.tensorflux.web.internal;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;

import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.protocol.internal.ClientErrors;
import io.tensorflux.protocol.internal.ModelPath;
import io.tensorflux.protocol.internal.ProtocolContext;
import io.tensorflux.protocol.internal.ProtocolContext.Decoded;
import io.tensorflux.reactive.spi.ReactiveCalls;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.LeasedVersion;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.spi.ContextThreads;

/**
 * Takes a request from its body to its reply, for either protocol. Small ones are parsed
 * and written on the thread at hand, and large ones on a pool of their own, whose size
 * bounds the memory that parsing takes.
 */
final class InferenceHandler {

	static final String VERSION_HEADER = "Tensorflux-Model-Version";

	private static final int SMALL_BYTES = 64 << 10;

	/** The memory budget refuses large requests long before this many wait. */
	private static final int MAX_WAITING = 1 << 16;

	private final Scheduler large;

	private final ContextThreads threads;

	private final CallOptions callOptions;

	InferenceHandler(ProtocolContext context) {
		this.threads = context.invoker().threads();
		this.large = Schedulers
			.fromExecutor(this.threads.pool("json", Runtime.getRuntime().availableProcessors(), MAX_WAITING));
		this.callOptions = CallOptions.single().withDeadlineAtMost(context.options().timeout());
	}

	/** Reads and inflates a body. */
	Mono<RequestBuffer> body(HttpCall call) {
		String encoding = ContentEncodings.of(call);
		Mono<RequestBuffer> sent = call.read(new RequestBuffer("The body", call.contentLength, call));
		return ContentEncodings.isPlain(encoding) ? sent : sent.flatMap(packed -> onLargePool(() -> {
			RequestBuffer body = new RequestBuffer("The inflated body", -1, call);
			try (InputStream in = ContentEncodings.inflating(encoding,
					new ByteArrayInputStream(packed.array, 0, packed.length))) {
				// Charging nothing throws if the client has gone.
				body.readAll(in, () -> call.memory.charge(0));
				packed.discard();
				return Mono.just(body);
			}
			catch (IOException failure) {
				throw ContentEncodings.damaged(encoding, failure);
			}
		}));
	}

	/** The reader decodes one protocol's body for the version that will answer it. */
	Mono<HttpReply> answer(HttpCall call, ModelPath path,
			BiFunction<RequestBuffer, LeasedVersion, Decoded<HttpReply>> reader) {
		return body(call).flatMap(body -> {
			CallTarget target = path.target(call.context.catalog(), ModelVersion.DEFAULT_SIGNATURE);
			Supplier<Mono<HttpReply>> answer = () -> call.context
				.call(target, this.callOptions, call.memory,
						version -> afterReading(reader.apply(body, version), body, version))
				.flatMap(Function.identity());
			return (body.length <= SMALL_BYTES) ? answer.get() : onLargePool(answer);
		});
	}

	/** Sends the call to that signature of the version, and returns its function. */
	static ServedFunction select(LeasedVersion version, String signature, RequestBuffer body) {
		ServedFunction function = ClientErrors.asBadRequest(() -> version.function(signature));
		if (body.length > SMALL_BYTES) {
			// Parsing a large body only to refuse it would take time from the model.
			function.requireRoom();
		}
		return function;
	}

	private Decoded<Mono<HttpReply>> afterReading(Decoded<HttpReply> request, RequestBuffer body,
			LeasedVersion version) {
		body.discard();
		String number = Long.toString(version.function().id().version());
		return new Decoded<>(request.input(), outputs -> {
			long bytes = 0;
			for (Tensor output : outputs.values()) {
				bytes += output.byteSize() + output.size();
			}
			Supplier<Mono<HttpReply>> write = () -> Mono
				.just(ClientErrors.ifOutOfMemory(() -> request.writer().apply(outputs)).with(VERSION_HEADER, number));
			// As JSON, numbers take several times their bytes.
			return (4 * bytes <= SMALL_BYTES) ? write.get() : onLargePool(write);
		});
	}

	/**
	 * The result is passed on from another thread, because the application's filters run
	 * next and must not hold one of the pool's few threads.
	 */
	private <T> Mono<T> onLargePool(Supplier<Mono<T>> work) {
		return Mono.defer(work).subscribeOn(this.large).publishOn(ReactiveCalls.streamThreads(this.threads));
	}

}
