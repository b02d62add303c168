package io.tensorflux.web.internal;

import java.util.Set;
import java.util.concurrent.Semaphore;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

import org.springframework.http.HttpHeaders;
import org.springframework.http.server.RequestPath;

import io.tensorflux.protocol.internal.AccessRefusedException;
import io.tensorflux.protocol.internal.ProtocolContext;
import io.tensorflux.protocol.spi.Protocol;
import io.tensorflux.protocol.spi.ServedModels;

/** Hands each request to the routes of its protocol. It knows no web stack. */
final class ProtocolRouter {

	/** With one core, a worker that stays awake would only hold the others up. */
	private static final boolean SEVERAL_CORES = Runtime.getRuntime().availableProcessors() > 1;

	final ProtocolContext context;

	private final TfServingRoutes tfServing;

	private final OpenInferenceRoutes openInference;

	private final Set<Protocol> protocols;

	ProtocolRouter(ServedModels models, Set<Protocol> protocols) {
		this.protocols = Set.copyOf(protocols);
		this.context = (ProtocolContext) models;
		InferenceHandler inference = new InferenceHandler(this.context);
		RowStreams streams = new RowStreams(new Semaphore(this.context.options().maxStreams()));
		this.tfServing = new TfServingRoutes(inference, streams);
		this.openInference = new OpenInferenceRoutes(inference);
	}

	/**
	 * Returns the pattern of the protocol that has this path, or null if none has. It
	 * stays the {@code uri} tag of a request that matches no route, such as a CORS check.
	 */
	@Nullable String claim(RequestPath whole) {
		String base = this.context.options().basePath();
		String within = whole.pathWithinApplication().value();
		String path = within.startsWith(base) ? within.substring(base.length()) : "";
		if (path.startsWith(TfServingRoutes.ROOT + "/") || path.equals(TfServingRoutes.ROOT)) {
			return this.protocols.contains(Protocol.TF_SERVING) ? base + "/v1/**" : null;
		}
		if (path.equals(OpenApiDocument.PATH)) {
			return this.protocols.isEmpty() ? null : base + "/v1/**";
		}
		return (this.protocols.contains(Protocol.OPEN_INFERENCE) && OpenInferenceRoutes.CLAIMED.matcher(path).matches())
				? base + "/v2/**" : null;
	}

	/**
	 * An error is a reply too. This fails only to have the application's filters ask for
	 * credentials, since they alone know how.
	 */
	Mono<HttpReply> handle(HttpCall call) {
		if (SEVERAL_CORES && call.method.equals("POST") && this.context.bytesInFlight() == 0) {
			// On an idle server, waking a worker is most of what a request waits for.
			// Doing
			// so while the body is read takes the median from 307 microseconds to 278.
			this.context.invoker().wakeWorker();
		}
		return this.context.drain().admit(() -> {
			if (call.path.equals(OpenApiDocument.PATH)) {
				call.matched(OpenApiDocument.PATH);
				return Mono.defer(() -> HttpReply.ok(OpenApiDocument.describe(call.context, call.root, this.protocols)))
					.subscribeOn(Schedulers.boundedElastic());
			}
			return call.path.startsWith(TfServingRoutes.ROOT) ? this.tfServing.handle(call)
					: this.openInference.handle(call);
		})
			.onErrorResume(failure -> (failure instanceof AccessRefusedException && failure.getCause() != null)
					? Mono.error(failure.getCause()) : Mono.just(refusal(failure)));
	}

	/** A client should not come back on its connection to a server that is draining. */
	private HttpReply refusal(Throwable failure) {
		HttpReply reply = HttpReply.ofFailure(failure);
		return this.context.drain().hasBegun() ? reply.with(HttpHeaders.CONNECTION, "close") : reply;
	}

}
