package io.tensorflux.server;

import java.lang.System.Logger.Level;
import java.util.concurrent.atomic.AtomicBoolean;

import org.jspecify.annotations.Nullable;

import org.springframework.core.NestedExceptionUtils;
import org.springframework.http.HttpStatus;
import org.springframework.security.authentication.AuthenticationProvider;
import org.springframework.security.core.Authentication;
import org.springframework.security.oauth2.jwt.JwtValidationException;
import org.springframework.security.oauth2.server.resource.InvalidBearerTokenException;
import org.springframework.security.oauth2.server.resource.authentication.BearerTokenAuthenticationToken;

/**
 * Judges the {@code Authorization} header of HTTP and gRPC alike, with Spring Security's
 * providers. No message or log line shows what a caller sent.
 * <p>
 * The server has no Spring Security filter chain. One small filter for each web stack and
 * a gRPC interceptor apply this verdict, so a key costs a call under a microsecond.
 */
final class BearerAuthenticator {

	private static final System.Logger LOG = System.getLogger(TensorfluxServer.class.getName());

	private static final String SCHEME = "Bearer ";

	private static final Verdict MISSING = Verdict.refuse(HttpStatus.UNAUTHORIZED,
			"The server needs an API key or a token. Send it in the header 'Authorization: Bearer KEY'.");

	private static final Verdict WRONG = Verdict.refuse(HttpStatus.UNAUTHORIZED,
			"The API key or token is not valid. Ask the server's operator for one.");

	private static final Verdict UNCHECKED = Verdict.refuse(HttpStatus.SERVICE_UNAVAILABLE,
			"The token cannot be checked, since the server cannot get its issuer's keys. Try again later.");

	private final AuthenticationProvider keys;

	private final @Nullable AuthenticationProvider tokens;

	/** An outage is logged once, since any stranger could otherwise fill the log. */
	private final AtomicBoolean outage = new AtomicBoolean();

	BearerAuthenticator(AuthenticationProvider keys, @Nullable AuthenticationProvider tokens) {
		this.keys = keys;
		this.tokens = tokens;
	}

	/** Tells whether judging may wait for an issuer. A signed token has three parts. */
	boolean mayBlock(@Nullable String header) {
		return this.tokens != null && header != null && header.indexOf('.') < header.lastIndexOf('.');
	}

	Verdict judge(@Nullable String header) {
		String token = (header != null && header.regionMatches(true, 0, SCHEME, 0, SCHEME.length()))
				? header.substring(SCHEME.length()).strip() : "";
		if (token.isEmpty()) {
			return MISSING;
		}
		Authentication request = new BearerTokenAuthenticationToken(token);
		Authentication caller = this.keys.authenticate(request);
		if (caller != null) {
			return Verdict.trust(caller);
		}
		return (this.tokens != null && mayBlock(header)) ? judgeToken(this.tokens, request) : WRONG;
	}

	private Verdict judgeToken(AuthenticationProvider provider, Authentication request) {
		try {
			Authentication caller = provider.authenticate(request);
			this.outage.set(false);
			return (caller != null) ? Verdict.trust(caller) : WRONG;
		}
		catch (InvalidBearerTokenException invalid) {
			// Only a token with a good signature gets as far as its claims.
			return (invalid.getCause() instanceof JwtValidationException claims)
					? Verdict.refuse(HttpStatus.UNAUTHORIZED,
							"The token is not valid: " + claims.getErrors().iterator().next().getDescription())
					: WRONG;
		}
		catch (RuntimeException failure) {
			if (!this.outage.getAndSet(true)) {
				LOG.log(Level.WARNING, "Tokens cannot be checked, so their calls are refused: "
						+ NestedExceptionUtils.getMostSpecificCause(failure));
			}
			return UNCHECKED;
		}
	}

}
