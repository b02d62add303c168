package io.tensorflux.server;

import java.net.InetSocketAddress;

import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.web.server.autoconfigure.ConditionalOnForwardedHeaderStrategy;
import org.springframework.boot.web.server.autoconfigure.ForwardedHeaderStrategy;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.PathContainer;
import org.springframework.http.server.reactive.HttpHandlerDecoratorFactory;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.stereotype.Component;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;

/** Applies {@link HttpAccess} on WebFlux, before anything reads a body. */
@Component
@Order(Ordered.HIGHEST_PRECEDENCE)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
record WebFluxAccessFilter(HttpAccess access) implements WebFilter {

	/**
	 * With this strategy, Spring removes a proxy's headers before any filter runs. It
	 * leaves Via, which therefore stands in for them.
	 */
	@Bean
	@ConditionalOnForwardedHeaderStrategy(ForwardedHeaderStrategy.FRAMEWORK)
	static HttpHandlerDecoratorFactory forwardedRequestMarker() {
		return handler -> (request, response) -> handler
			.handle(HttpAccess.isForwarded(request.getHeaders().headerNames())
					? request.mutate().header(HttpHeaders.VIA, "1.1 proxy").build() : request, response);
	}

	@Override
	public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
		ServerHttpRequest request = exchange.getRequest();
		PathContainer path = request.getPath().pathWithinApplication();
		String authorization = request.getHeaders().getFirst(HttpHeaders.AUTHORIZATION);
		if (this.access.mayBlock(authorization)) {
			return Mono.fromSupplier(() -> this.access.judge(path, authorization, () -> isLocal(request)))
				.subscribeOn(Schedulers.boundedElastic())
				.flatMap(verdict -> apply(verdict, exchange, chain));
		}
		return apply(this.access.judge(path, authorization, () -> isLocal(request)), exchange, chain);
	}

	private static Mono<Void> apply(Verdict verdict, ServerWebExchange exchange, WebFilterChain chain) {
		if (verdict.passes()) {
			return (verdict.caller() == null) ? chain.filter(exchange) : chain.filter(exchange)
				.contextWrite(ReactiveSecurityContextHolder.withAuthentication(verdict.caller()));
		}
		ServerHttpResponse response = exchange.getResponse();
		response.setStatusCode(verdict.status());
		verdict.headers().forEach(response.getHeaders()::set);
		return response.writeWith(Mono.just(response.bufferFactory().wrap(verdict.body())));
	}

	private static boolean isLocal(ServerHttpRequest request) {
		InetSocketAddress peer = request.getRemoteAddress();
		return peer != null && HttpAccess.isLocal(peer.getAddress(), request.getHeaders().headerNames());
	}

}
