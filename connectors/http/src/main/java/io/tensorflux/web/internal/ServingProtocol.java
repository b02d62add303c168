package io.tensorflux.web.internal;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

import org.springframework.http.server.RequestPath;

import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ModelCatalog;

/** Answers the routes of all protocols. It knows no web stack. */
public final class ServingProtocol implements AutoCloseable {

	/**
	 * With one core, a thread that stays awake would only keep the others from running.
	 */
	private static final boolean SEVERAL_CORES = Runtime.getRuntime().availableProcessors() > 1;

	final WebOptions options;

	final MemoryBudget budget;

	private final ModelCatalog catalog;

	private final Invoker invoker;

	private final InferenceHandler inference;

	private final TfServingRoutes tfServing;

	private final InferRoutes infer;

	public ServingProtocol(ProtocolContext context) {
		this.catalog = context.catalog();
		this.invoker = context.invoker();
		this.options = context.options();
		this.budget = context.budget();
		this.inference = new InferenceHandler(this.catalog, this.invoker, this.options);
		this.tfServing = new TfServingRoutes(context, this.inference, new RowStreams(this.catalog, this.options));
		this.infer = new InferRoutes(context, this.inference);
	}

	/** Returns the memory that requests have been charged at present. */
	public long bytesInFlight() {
		return this.budget.used();
	}

	@Override
	public void close() {
		this.inference.close();

	}

	/**
	 * Returns the pattern of the protocol that has this path, or null if none has. It is
	 * the request's {@code uri} tag unless a route names a closer one, as none does for a
	 * typing error or a CORS check.
	 */
	@Nullable String claim(RequestPath whole) {
		String within = whole.pathWithinApplication().value();
		String path = within.startsWith(this.options.basePath()) ? within.substring(this.options.basePath().length())
				: "";
		if (path.startsWith(TfServingRoutes.ROOT + "/") || path.equals(TfServingRoutes.ROOT)
				|| path.equals(OpenApi.PATH)) {
			return this.options.basePath() + "/v1/**";
		}
		return InferRoutes.CLAIMED.matcher(path).matches() ? this.options.basePath() + "/v2/**" : null;
	}

	/** Never fails: an error is a reply too. */
	Mono<Reply> handle(Exchange exchange) {
		if (SEVERAL_CORES && exchange.method.equals("POST") && this.budget.used() == 0) {
			// The server is idle, so waking threads is most of what this request will
			// wait for.
			this.invoker.wakeWorker();
			exchange.expectReply();
		}
		return Mono.defer(() -> {
			if (exchange.path.equals(OpenApi.PATH)) {
				exchange.matched(OpenApi.PATH);
				return Mono.fromSupplier(() -> OpenApi.describe(this.catalog, this.invoker, exchange.root))
					.subscribeOn(Schedulers.boundedElastic());
			}
			return exchange.path.startsWith(TfServingRoutes.ROOT) ? this.tfServing.handle(exchange)
					: this.infer.handle(exchange);
		}).onErrorResume(failure -> Mono.just(Reply.error(failure)));
	}

}
