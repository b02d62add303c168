package io.tensorflux.web.internal;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;

import io.micrometer.observation.ObservationRegistry;
import jakarta.servlet.Filter;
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

import io.tensorflux.protocol.internal.ClientErrors;
import io.tensorflux.protocol.internal.ProtocolContext;
import io.tensorflux.protocol.spi.Protocol;
import io.tensorflux.protocol.spi.ServedModels;
import io.tensorflux.reactive.spi.ReactiveCalls;
import io.tensorflux.web.spi.WebMvcRoutes;

/** Puts the protocols on Spring MVC, behind the application's own routes. */
public final class WebMvcServingMapping extends AbstractHandlerMapping implements WebMvcRoutes {

	private static final int BLOCKS_AHEAD = 128;

	private static final String STREAMED = WebMvcRoutes.class.getName() + ".streamed";

	private final ProtocolRouter router;

	private final Supplier<ObservationRegistry> observations;

	private final HttpRequestHandler handler = this::handle;

	public WebMvcServingMapping(ServedModels models, Set<Protocol> protocols,
			Supplier<ObservationRegistry> observations, List<WebMvcConfigurer> configurers) {
		this.observations = observations;
		this.router = new ProtocolRouter(models, protocols);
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
	protected @Nullable Object getHandlerInternal(HttpServletRequest request) {
		String pattern = this.router.claim(ServletRequestPathUtils.parse(request));
		if (pattern == null) {
			return null;
		}
		tagWith(pattern, request);
		return this.handler;
	}

	public static Filter errorPageFilter() {
		return (request, response, chain) -> {
			if (request.getAttribute(STREAMED) == null) {
				chain.doFilter(request, response);
			}
		};
	}

	private static void tagWith(String pattern, HttpServletRequest request) {
		ServerHttpObservationFilter.findObservationContext(request)
			.ifPresent(observation -> observation.setPathPattern(pattern));
	}

	private void handle(HttpServletRequest request, HttpServletResponse response) {
		Context observed = ClientErrors.LATE_FAILURES.putNonNull(ReactiveCalls.OBSERVATION,
				this.observations.get().getCurrentObservation());
		try (HttpCall call = new ServletCall(this.router.context.forThread(), request)) {
			HttpReply reply = Objects.requireNonNull(this.router.handle(call).contextWrite(observed).block());
			response.setStatus(reply.status());
			reply.headers().forEach(response::setHeader);
			if (reply.stream() != null) {
				request.setAttribute(STREAMED, true);
				writeAsReady(reply.stream().contextWrite(observed), response.getOutputStream());
				if (call.context.drain().isOverdue()) {
					// The container would end the reply only once the body has ended.
					response.getOutputStream().close();
				}
				return;
			}
			response.setContentLengthLong(reply.length());
			for (byte[] block : reply.blocks()) {
				response.getOutputStream().write(block);
			}
		}
		catch (IOException failure) {
			ClientErrors.disconnected(failure);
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

	private static final class ServletCall extends HttpCall {

		private final HttpServletRequest request;

		ServletCall(ProtocolContext context, HttpServletRequest request) {
			super(context, request.getMethod(), ServletRequestPathUtils.parse(request), request.getQueryString(),
					request.getContentLengthLong());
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

		/** A read that gets nothing at all is ended by the container's own timeout. */
		@Override
		Mono<RequestBuffer> read(RequestBuffer body) {
			Duration timeout = this.options.timeout();
			long start = System.nanoTime();
			try {
				body.readAll(this.request.getInputStream(), () -> {
					if (!timeout.isZero() && System.nanoTime() - start > timeout.toNanos()) {
						throw late();
					}
				});
				return Mono.just(body);
			}
			catch (IOException failure) {
				throw ContentEncodings.damaged("", failure);
			}
		}

		@Override
		InputStream stream() throws IOException {
			RequestScopedStream in = new RequestScopedStream(this.request.getInputStream());
			onClose(() -> {
				// A read cannot be interrupted, and would hold up the container's
				// shutdown.
				// By then no other request can get its buffers.
				if (!this.context.drain().isOverdue()) {
					in.close();
				}
			});
			return in;
		}

	}

	/**
	 * The container reuses a request's buffers once the handler returns. So closing waits
	 * for a read on another thread, and allows no more.
	 */
	private static final class RequestScopedStream extends FilterInputStream {

		RequestScopedStream(InputStream in) {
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
