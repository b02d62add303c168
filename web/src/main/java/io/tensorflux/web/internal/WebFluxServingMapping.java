package io.tensorflux.web.internal;

import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;

import io.tensorflux.reactive.internal.batch.Threads;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.util.ClassUtils;
import org.springframework.web.reactive.handler.AbstractHandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebHandler;

/** Puts the protocol on WebFlux, behind the application's own routes. */
public final class WebFluxServingMapping extends AbstractHandlerMapping {

	private final ServingProtocol protocol;

	private final Mono<WebHandler> handler = Mono.just(this::handle);

	/** Makes a mapping that is asked after annotated controllers and router functions. */
	public WebFluxServingMapping(ServingProtocol protocol) {
		this.protocol = protocol;
		setOrder(1);
	}

	@Override
	protected Mono<?> getHandlerInternal(ServerWebExchange exchange) {
		return this.protocol.claims(exchange.getRequest().getPath()) ? this.handler : Mono.empty();
	}

	private Mono<Void> handle(ServerWebExchange web) {
		return Mono.using(() -> new ReactiveExchange(this.protocol, web.getRequest()),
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

	private static final class ReactiveExchange extends Exchange {

		private static final boolean NETTY = ClassUtils.isPresent("reactor.netty.Connection",
				ReactiveExchange.class.getClassLoader());

		private static final int BUFFERS_AHEAD = 4;

		private final ServerHttpRequest request;

		ReactiveExchange(ServingProtocol protocol, ServerHttpRequest request) {
			super(protocol, request.getMethod().name(), request.getPath(), request.getURI().getRawQuery());
			this.request = request;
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
			return timeout.isZero() ? whole : whole.timeout(timeout, Mono.error(() -> late(timeout)), Threads.ALARMS);
		}

		@Override
		void expectReply() {
			if (NETTY) {
				AwakeLoop.keep(this.request, this);
			}
		}

		@Override
		InputStream stream() {
			InputStream in = new Pump(this.request.getBody().map(buffer -> {
				byte[] bytes = new byte[buffer.readableByteCount()];
				DataBufferUtils.release(buffer.read(bytes));
				return bytes;
			}), BUFFERS_AHEAD);
			onClose(in);
			return in;
		}

	}

}
