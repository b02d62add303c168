package io.tensorflux.web.internal;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;

import io.micrometer.observation.ObservationRegistry;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

import org.springframework.web.HttpRequestHandler;
import org.springframework.web.cors.CorsConfiguration;
import org.springframework.web.filter.ServerHttpObservationFilter;
import org.springframework.web.servlet.config.annotation.CorsRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.springframework.web.servlet.handler.AbstractHandlerMapping;
import org.springframework.web.util.ServletRequestPathUtils;

import io.tensorflux.reactive.internal.ReactiveCalls;

/** Puts the protocol on Spring MVC, behind the application's own routes. */
public final class WebMvcServingMapping extends AbstractHandlerMapping {

	private static final int BLOCKS_AHEAD = 128;

	private final ServingProtocol protocol;

	private final Supplier<ObservationRegistry> observations;

	private final HttpRequestHandler handler = this::handle;

	/**
	 * Makes a mapping that is asked after annotated controllers and router functions, and
	 * that has the application's CORS settings as they do.
	 */
	public WebMvcServingMapping(ServingProtocol protocol, Supplier<ObservationRegistry> observations,
			List<WebMvcConfigurer> configurers) {
		this.observations = observations;
		this.protocol = protocol;
		setOrder(1);
		CorsSettings cors = new CorsSettings();
		configurers.forEach(configurer -> configurer.addCorsMappings(cors));
		setCorsConfigurations(cors.getCorsConfigurations());
	}

	@Override
	protected @Nullable Object getHandlerInternal(HttpServletRequest request) {
		String pattern = this.protocol.claim(ServletRequestPathUtils.parse(request));
		if (pattern == null) {
			return null;
		}
		tagWith(pattern, request);
		return this.handler;
	}

	private static void tagWith(String pattern, HttpServletRequest request) {
		ServerHttpObservationFilter.findObservationContext(request)
			.ifPresent(observation -> observation.setPathPattern(pattern));
	}

	private void handle(HttpServletRequest request, HttpServletResponse response) throws IOException {
		Context observed = Optional.ofNullable(this.observations.get().getCurrentObservation())
			.map(observation -> Context.of(ReactiveCalls.OBSERVATION, observation))
			.orElse(Context.empty());
		try (Exchange exchange = new ServletExchange(this.protocol, request)) {
			Reply reply = Objects.requireNonNull(this.protocol.handle(exchange).contextWrite(observed).block());
			response.setStatus(reply.status);
			reply.headers.forEach(response::setHeader);
			if (reply.stream != null) {
				writeAsReady(reply.stream.contextWrite(observed), response.getOutputStream());
				return;
			}
			response.setContentLengthLong(reply.body.length);
			for (byte[] block : reply.body.list) {
				response.getOutputStream().write(block);
			}
		}
	}

	/** Writes on the request's own thread, and flushes whenever nothing more is ready. */
	private static void writeAsReady(Flux<byte[]> blocks, OutputStream out) throws IOException {
		try (BlockingFluxReader reader = new BlockingFluxReader(blocks, BLOCKS_AHEAD)) {
			for (byte[] block = reader.take(); block != null; block = reader.take()) {
				out.write(block);
				if (reader.hasNothingReady()) {
					out.flush();
				}
			}
			out.flush();
		}
	}

	/** Makes what the configurers have registered readable. */
	private static final class CorsSettings extends CorsRegistry {

		@Override
		public Map<String, CorsConfiguration> getCorsConfigurations() {
			return super.getCorsConfigurations();
		}

	}

	private static final class ServletExchange extends Exchange {

		private final HttpServletRequest request;

		ServletExchange(ServingProtocol protocol, HttpServletRequest request) {
			super(protocol, request.getMethod(), ServletRequestPathUtils.parse(request), request.getQueryString());
			this.request = request;
		}

		@Override
		void setPathPattern(String pattern) {
			tagWith(pattern, this.request);
		}

		@Override
		String header(String name) {
			return Objects.requireNonNullElse(this.request.getHeader(name), "");
		}

		@Override
		long contentLength() {
			return this.request.getContentLengthLong();
		}

		/** A read that gets nothing at all is ended by the container's own timeout. */
		@Override
		Mono<Bytes> read(Bytes body, Duration timeout) {
			long start = System.nanoTime();
			try {
				body.readAll(this.request.getInputStream(), () -> {
					if (!timeout.isZero() && System.nanoTime() - start > timeout.toNanos()) {
						throw late(timeout);
					}
				});
				return Mono.just(body);
			}
			catch (IOException failure) {
				throw Encodings.damaged("", failure);
			}
		}

		@Override
		InputStream stream() throws IOException {
			InputStream in = new WithinRequest(this.request.getInputStream());
			onClose(in);
			return in;
		}

	}

	/**
	 * The container reuses a request's buffers once the handler returns. So closing waits
	 * for a read on another thread, and allows no more.
	 */
	private static final class WithinRequest extends FilterInputStream {

		WithinRequest(InputStream in) {
			super(in);
		}

		@Override
		public synchronized int read() throws IOException {
			return super.read();
		}

		@Override
		public synchronized int read(byte[] bytes, int offset, int length) throws IOException {
			return super.read(bytes, offset, length);
		}

		@Override
		public synchronized void close() {
			this.in = InputStream.nullInputStream();
		}

	}

}
