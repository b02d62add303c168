package io.tensorflux.web.internal;

import java.util.function.BooleanSupplier;

import io.tensorflux.reactive.internal.batch.Workers;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

import org.springframework.http.server.RequestPath;

/** Answers the routes of all protocols. It knows no web stack. */
public final class ServingProtocol implements AutoCloseable {

	final WebOptions options;

	final Budget budget;

	private final Catalog catalog;

	private final Inference inference;

	private final TfServingRoutes tfServing;

	private final InferRoutes infer;

	public ServingProtocol(Catalog catalog, WebOptions options, BooleanSupplier ready) {
		this.catalog = catalog;
		this.options = options;
		this.budget = new Budget(options.maxBytesInFlight());
		this.inference = new Inference(catalog, options);
		this.tfServing = new TfServingRoutes(catalog, this.inference, new RowStreams(catalog, this.inference, options));
		this.infer = new InferRoutes(catalog, this.inference, options, ready);
	}

	/** Returns the memory that requests have been charged at present. */
	public long bytesInFlight() {
		return this.budget.used();
	}

	@Override
	public void close() {
		this.inference.close();

	}

	boolean claims(RequestPath whole) {
		String within = whole.pathWithinApplication().value();
		String path = within.startsWith(this.options.basePath()) ? within.substring(this.options.basePath().length())
				: "";
		return path.startsWith(TfServingRoutes.ROOT + "/") || path.equals(TfServingRoutes.ROOT)
				|| path.equals(OpenApi.PATH) || InferRoutes.CLAIMED.matcher(path).matches();
	}

	/** Never fails: an error is a reply too. */
	Mono<Reply> handle(Exchange exchange) {
		if (exchange.method.equals("POST") && this.budget.used() == 0 && Workers.expect()) {
			exchange.expectReply();
		}
		return Mono.defer(() -> {
			if (exchange.path.equals(OpenApi.PATH)) {
				return Mono.fromSupplier(() -> OpenApi.describe(this.catalog, exchange.root))
					.subscribeOn(Schedulers.boundedElastic());
			}
			return exchange.path.startsWith(TfServingRoutes.ROOT) ? this.tfServing.handle(exchange)
					: this.infer.handle(exchange);
		}).onErrorResume(failure -> Mono.just(Reply.error(failure)));
	}

}
