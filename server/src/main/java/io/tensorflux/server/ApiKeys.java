package io.tensorflux.server;

import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.List;

import org.jspecify.annotations.Nullable;

import org.springframework.security.authentication.AuthenticationProvider;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.oauth2.server.resource.authentication.BearerTokenAuthenticationToken;

/** Accepts a bearer token that is one of the configured keys. */
final class ApiKeys implements AuthenticationProvider {

	private final List<byte[]> keys;

	ApiKeys(List<String> keys) {
		this.keys = keys.stream().map(key -> key.getBytes(StandardCharsets.UTF_8)).toList();
	}

	/**
	 * Every key is compared, and the time of a comparison depends only on the length of
	 * its first argument, which the caller knows.
	 */
	@Override
	public @Nullable Authentication authenticate(Authentication request) {
		byte[] sent = ((BearerTokenAuthenticationToken) request).getToken().getBytes(StandardCharsets.UTF_8);
		boolean known = false;
		for (byte[] key : this.keys) {
			known |= MessageDigest.isEqual(sent, key);
		}
		return known ? UsernamePasswordAuthenticationToken.authenticated("api-key", null, List.of()) : null;
	}

	@Override
	public boolean supports(Class<?> type) {
		return BearerTokenAuthenticationToken.class.isAssignableFrom(type);
	}

}
