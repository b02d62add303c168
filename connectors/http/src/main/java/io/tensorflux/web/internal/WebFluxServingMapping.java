package io.tensorflux.web.internal;

import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;

import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.http.server.reactive.observation.ServerRequestObservationContext;
import org.springframework.web.cors.CorsConfiguration;
import org.springframework.web.reactive.config.CorsRegistry;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.reactive.handler.AbstractHandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebHandler;

import io.tensorflux.protocol.internal.ClientErrors;
import io.tensorflux.protocol.internal.ProtocolContext;
import io.tensorflux.protocol.spi.Protocol;
import io.tensorflux.protocol.spi.ServedModels;
import io.tensorflux.web.spi.WebFluxRoutes;

/** Puts the protocols on WebFlux, behind the application's own routes. */
public final class WebFluxServingMapping extends AbstractHandlerMapping implements WebFluxRoutes {

	private final ProtocolRouter router;

	private final Scheduler timer;

	private final Mono<WebHandler> handler = Mono.just(this::handle);

	public WebFluxServingMapping(ServedModels models, Set<Protocol> protocols, List<WebFluxConfigurer> configurers) {
		this.router = new ProtocolRouter(models, protocols);
		this.timer = Schedulers.fromExecutorService(this.router.context.invoker().threads().timer());
		// Annotated controllers and router functions come before this order.
		setOrder(1);
		// Spring's registry shows its settings only to a subclass.
		var cors = new CorsRegistry() {
			Map<String, CorsConfiguration> settings() {
				return getCorsConfigurations();
			}
		};
		configurers.forEach(configurer -> configurer.addCorsMappings(cors));
		setCorsConfigurations(cors.settings());
	}

	@Override
	protected Mono<?> getHandlerInternal(ServerWebExchange exchange) {
		String pattern = this.router.claim(exchange.getRequest().getPath());
		if (pattern == null) {
			return Mono.empty();
		}
		tagWith(pattern, exchange);
		return this.handler;
	}

	private static void tagWith(String pattern, ServerWebExchange exchange) {
		ServerRequestObservationContext.findCurrent(exchange.getAttributes())
			.ifPresent(observation -> observation.setPathPattern(pattern));
	}

	private Mono<Void> handle(ServerWebExchange web) {
		return this.router.context
			.forSubscriber(view -> Mono.using(() -> new ReactiveCall(view, web, web.getRequest()),
					call -> this.router.handle(call).flatMap(reply -> write(reply, web.getResponse()))))
			.doOnError(WebFluxServingMapping::wasAnswered, ClientErrors::disconnected)
			.onErrorComplete(WebFluxServingMapping::wasAnswered)
			.contextWrite(ClientErrors.LATE_FAILURES);
	}

	/** Netty itself refuses a body with a broken chunk, and then takes no other reply. */
	private static boolean wasAnswered(Throwable failure) {
		return failure instanceof IllegalStateException
				&& "Status and headers already sent".equals(failure.getMessage());
	}

	private static Mono<Void> write(HttpReply reply, ServerHttpResponse response) {
		response.setRawStatusCode(reply.status());
		reply.headers().forEach(response.getHeaders()::set);
		Function<byte[], DataBuffer> wrap = response.bufferFactory()::wrap;
		if (reply.stream() != null) {
			return response.writeWith(reply.stream().map(wrap));
		}
		response.getHeaders().setContentLength(reply.length());
		List<byte[]> blocks = reply.blocks();
		return response.writeWith(
				(blocks.size() == 1) ? Mono.just(wrap.apply(blocks.get(0))) : Flux.fromIterable(blocks).map(wrap));
	}

	private final class ReactiveCall extends HttpCall {

		private static final int BUFFERS_AHEAD = 4;

		private final ServerWebExchange web;

		ReactiveCall(ProtocolContext context, ServerWebExchange web, ServerHttpRequest request) {
			super(context, request.getMethod().name(), request.getPath(), request.getURI().getRawQuery(),
					request.getHeaders().getContentLength());
			this.web = web;
		}

		@Override
		void setPathPattern(String pattern) {
			tagWith(pattern, this.web);
		}

		@Override
		String header(String name) {
			return Objects.requireNonNullElse(this.web.getRequest().getHeaders().getFirst(name), "");
		}

		@Override
		Mono<RequestBuffer> read(RequestBuffer body) {
			Duration timeout = this.options.timeout();
			Mono<RequestBuffer> whole = body().reduce(body, (bytes, buffer) -> {
				try {
					int count = buffer.readableByteCount();
					int offset = bytes.extend(count).position();
					buffer.read(bytes.array, offset, count);
					return bytes;
				}
				finally {
					DataBufferUtils.release(buffer);
				}
			});
			// Without the defer, Reactor would make the exception for every request.
			return timeout.isZero() ? whole : whole.timeout(timeout,
					Mono.<RequestBuffer>defer(() -> Mono.error(late())).subscribeOn(Schedulers.boundedElastic()),
					WebFluxServingMapping.this.timer);
		}

		/** Each server has its own exceptions for a connection that ends too soon. */
		private Flux<DataBuffer> body() {
			return this.web.getRequest().getBody().onErrorMap(failure -> {
				ClientErrors.disconnected(failure);
				return ContentEncodings.damaged("", failure);
			});
		}

		@Override
		InputStream stream() {
			BlockingFluxReader in = new BlockingFluxReader(this.web.getRequest().getBody().map(buffer -> {
				byte[] bytes = new byte[buffer.readableByteCount()];
				DataBufferUtils.release(buffer.read(bytes));
				return bytes;
			}), BUFFERS_AHEAD);
			onClose(in::close);
			return in;
		}

	}

}
