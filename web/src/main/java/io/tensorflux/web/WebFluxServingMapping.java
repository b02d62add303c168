package io.tensorflux.web;

import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferLimitException;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.MediaType;
import org.springframework.web.reactive.handler.AbstractHandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebHandler;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Puts the protocol on WebFlux, behind the application's own routes. Parsing and the call
 * happen off the event loop.
 */
public final class WebFluxServingMapping extends AbstractHandlerMapping {

	private final ServingProtocol protocol;

	private final WebHandler handler = this::handle;

	/** Makes a mapping that is asked after annotated controllers and router functions. */
	public WebFluxServingMapping(ServingProtocol protocol) {
		this.protocol = protocol;
		setOrder(1);
	}

	@Override
	protected Mono<?> getHandlerInternal(ServerWebExchange exchange) {
		return ServingProtocol.claims(path(exchange)) ? Mono.just(this.handler) : Mono.empty();
	}

	private Mono<Void> handle(ServerWebExchange exchange) {
		return DataBufferUtils.join(exchange.getRequest().getBody(), ServingProtocol.MAX_BODY_BYTES)
			.map(WebFluxServingMapping::toBytes)
			.defaultIfEmpty(new byte[0])
			.publishOn(Schedulers.boundedElastic())
			.map(body -> this.protocol.handle(exchange.getRequest().getMethod().name(), path(exchange), body))
			.onErrorResume(DataBufferLimitException.class, tooLarge -> Mono.just(ServingProtocol.tooLarge()))
			.flatMap(reply -> {
				exchange.getResponse().setRawStatusCode(reply.status);
				exchange.getResponse().getHeaders().setContentType(MediaType.APPLICATION_JSON);
				exchange.getResponse().getHeaders().setContentLength(reply.json.length);
				return exchange.getResponse()
					.writeWith(Mono.just(exchange.getResponse().bufferFactory().wrap(reply.json)));
			});
	}

	private static String path(ServerWebExchange exchange) {
		return exchange.getRequest().getPath().pathWithinApplication().value();
	}

	private static byte[] toBytes(DataBuffer buffer) {
		try {
			byte[] bytes = new byte[buffer.readableByteCount()];
			buffer.read(bytes);
			return bytes;
		}
		finally {
			DataBufferUtils.release(buffer);
		}
	}

}
