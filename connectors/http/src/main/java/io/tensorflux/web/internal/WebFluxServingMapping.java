package io.tensorflux.web.internal;

import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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
import org.springframework.util.ClassUtils;
import org.springframework.web.cors.CorsConfiguration;
import org.springframework.web.reactive.config.CorsRegistry;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.reactive.handler.AbstractHandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebHandler;

import io.tensorflux.spi.Timers;

/** Puts the protocol on WebFlux, behind the application's own routes. */
public final class WebFluxServingMapping extends AbstractHandlerMapping {

	private final ServingProtocol protocol;

	private final Mono<WebHandler> handler = Mono.just(this::handle);

	/**
	 * Makes a mapping that is asked after annotated controllers and router functions, and
	 * that has the application's CORS settings as they do.
	 */
	public WebFluxServingMapping(ServingProtocol protocol, List<WebFluxConfigurer> configurers) {
		this.protocol = protocol;
		setOrder(1);
		CorsSettings cors = new CorsSettings();
		configurers.forEach(configurer -> configurer.addCorsMappings(cors));
		setCorsConfigurations(cors.getCorsConfigurations());
	}

	@Override
	protected Mono<?> getHandlerInternal(ServerWebExchange exchange) {
		String pattern = this.protocol.claim(exchange.getRequest().getPath());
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
		return Mono.using(() -> new ReactiveExchange(this.protocol, web),
				exchange -> this.protocol.handle(exchange).flatMap(reply -> write(reply, web.getResponse())));
	}

	private static Mono<Void> write(Reply reply, ServerHttpResponse response) {
		response.setRawStatusCode(reply.status);
		reply.headers.forEach(response.getHeaders()::set);
		Function<byte[], DataBuffer> wrap = response.bufferFactory()::wrap;
		if (reply.stream != null) {
			return response.writeWith(reply.stream.map(wrap));
		}
		response.getHeaders().setContentLength(reply.body.length);
		List<byte[]> blocks = reply.body.list;
		return response.writeWith(
				(blocks.size() == 1) ? Mono.just(wrap.apply(blocks.get(0))) : Flux.fromIterable(blocks).map(wrap));
	}

	/** Makes what the configurers have registered readable. */
	private static final class CorsSettings extends CorsRegistry {

		@Override
		public Map<String, CorsConfiguration> getCorsConfigurations() {
			return super.getCorsConfigurations();
		}

	}

	private static final class ReactiveExchange extends Exchange {

		private static final boolean NETTY = ClassUtils.isPresent("reactor.netty.Connection",
				ReactiveExchange.class.getClassLoader());

		private static final int BUFFERS_AHEAD = 4;

		private static final Scheduler TIMERS = Schedulers.fromExecutorService(Timers.EXECUTOR);

		private final ServerHttpRequest request;

		private final ServerWebExchange web;

		ReactiveExchange(ServingProtocol protocol, ServerWebExchange web) {
			super(protocol, web.getRequest().getMethod().name(), web.getRequest().getPath(),
					web.getRequest().getURI().getRawQuery());
			this.web = web;
			this.request = web.getRequest();
		}

		@Override
		void setPathPattern(String pattern) {
			tagWith(pattern, this.web);
		}

		@Override
		String header(String name) {
			return Objects.requireNonNullElse(this.request.getHeaders().getFirst(name), "");
		}

		@Override
		long contentLength() {
			return this.request.getHeaders().getContentLength();
		}

		@Override
		Mono<Bytes> read(Bytes body, Duration timeout) {
			Mono<Bytes> whole = this.request.getBody().reduce(body, (bytes, buffer) -> {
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
			return timeout.isZero() ? whole
					: whole.timeout(timeout,
							Mono.<Bytes>defer(() -> Mono.error(late(timeout))).subscribeOn(Schedulers.boundedElastic()),
							TIMERS);
		}

		@Override
		void expectReply() {
			if (NETTY) {
				AwakeLoop.keep(this.request, this);
			}
		}

		@Override
		InputStream stream() {
			InputStream in = new BlockingFluxReader(this.request.getBody().map(buffer -> {
				byte[] bytes = new byte[buffer.readableByteCount()];
				DataBufferUtils.release(buffer.read(bytes));
				return bytes;
			}), BUFFERS_AHEAD);
			onClose(in);
			return in;
		}

	}

}
