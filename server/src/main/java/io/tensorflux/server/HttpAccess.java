package io.tensorflux.server;

import java.net.InetAddress;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.web.server.ManagementPortType;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.actuate.endpoint.web.WebServerNamespace;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.core.env.Environment;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.PathContainer;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.stereotype.Component;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;

/**
 * Decides who may use which path, on either web stack. Paths are matched as the
 * actuator's own routes are, so no spelling reaches a route without meeting its rule.
 */
@Component
@ConditionalOnWebApplication
final class HttpAccess {

	private static final EndpointId HEALTH = EndpointId.of("health");

	/** These and all that start with X-Forwarded are how proxies name their caller. */
	private static final Set<String> PROXY_HEADERS = Set.of("forwarded", "via", "x-real-ip");

	private static final Verdict PRIVATE = Verdict.refuse(HttpStatus.FORBIDDEN,
			"This part of the actuator answers only on loopback. "
					+ "To reach it from elsewhere, set tensorflux.security.api-keys or management.server.port.");

	private final @Nullable BearerAuthenticator authenticator;

	/** Without keys, whoever can reach a management port of its own is meant to. */
	private final boolean actuatorIsOpen;

	/** Asking for the endpoints makes their beans, for which a filter is too early. */
	private final SingletonSupplier<Routes> routes;

	HttpAccess(ObjectProvider<BearerAuthenticator> authenticator, ObjectProvider<PathMappedEndpoints> endpoints,
			Environment environment) {
		this.authenticator = authenticator.getIfAvailable();
		this.actuatorIsOpen = this.authenticator == null
				&& ManagementPortType.get(environment) == ManagementPortType.DIFFERENT;
		String protocolBase = "/" + environment.getProperty("tensorflux.web.base-path", "").strip();
		this.routes = SingletonSupplier.of(() -> Routes.of(endpoints.getObject(), protocolBase));
	}

	/** Tells whether a request came straight from this machine, and by no proxy. */
	static boolean isLocal(@Nullable InetAddress peer, Collection<String> headerNames) {
		return peer != null && peer.isLoopbackAddress() && !isForwarded(headerNames);
	}

	static boolean isForwarded(Collection<String> headerNames) {
		return headerNames.stream()
			.map(name -> name.toLowerCase(Locale.ROOT))
			.anyMatch(name -> name.startsWith("x-forwarded") || PROXY_HEADERS.contains(name));
	}

	boolean mayBlock(@Nullable String authorization) {
		return this.authenticator != null && this.authenticator.mayBlock(authorization);
	}

	Verdict judge(PathContainer path, @Nullable String authorization, BooleanSupplier isLocal) {
		Routes routes = this.routes.obtain();
		boolean actuator = matches(routes.actuator(), path);
		if (!actuator && this.authenticator == null) {
			return Verdict.PASS;
		}
		if (actuator && (this.actuatorIsOpen || isLocal.getAsBoolean())) {
			return Verdict.trust(UsernamePasswordAuthenticationToken.authenticated("operator", null, List.of()));
		}
		Verdict verdict = (this.authenticator != null) ? this.authenticator.judge(authorization) : PRIVATE;
		if (verdict.passes()) {
			// Only the actuator asks who is calling, so other calls need not carry that.
			return actuator ? verdict : Verdict.PASS;
		}
		return matches(routes.open(), path) ? Verdict.PASS : verdict;
	}

	private static boolean matches(List<PathPattern> patterns, PathContainer path) {
		for (PathPattern pattern : patterns) {
			if (pattern.matches(path)) {
				return true;
			}
		}
		return false;
	}

	private record Routes(List<PathPattern> actuator, List<PathPattern> open) {

		static Routes of(PathMappedEndpoints endpoints, String protocolBase) {
			Stream<String> actuator = Stream.concat(Stream.of(endpoints.getBasePath(), endpoints.getBasePath() + "/"),
					endpoints.getAllPaths().stream().map(path -> path + "/**"));
			Stream.Builder<String> open = Stream.<String>builder()
				.add(protocolBase + "/v2/health/live")
				.add(protocolBase + "/v2/health/ready");
			endpoints.getAdditionalPaths(WebServerNamespace.SERVER, HEALTH).forEach(open);
			endpoints.getAdditionalPaths(WebServerNamespace.MANAGEMENT, HEALTH).forEach(open);
			for (EndpointId id : List.of(HEALTH, EndpointId.of("prometheus"))) {
				if (endpoints.getPath(id) != null) {
					open.add(endpoints.getPath(id) + (id.equals(HEALTH) ? "/**" : ""));
				}
			}
			return new Routes(parse(actuator), parse(open.build()));
		}

		private static List<PathPattern> parse(Stream<String> patterns) {
			return patterns.map(pattern -> ("/" + pattern).replaceAll("/+", "/"))
				.map(PathPatternParser.defaultInstance::parse)
				.toList();
		}

	}

}
