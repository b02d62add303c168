package io.tensorflux.server;

import java.util.Map;

import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.security.core.Authentication;

/**
 * Whether a request may go on.
 *
 * @param status {@code OK} if it may
 * @param reason what a refused caller is told
 * @param caller who is trusted with the details of health, if anyone
 */
record Verdict(HttpStatus status, String reason, @Nullable Authentication caller) {

	static final Verdict PASS = new Verdict(HttpStatus.OK, "", null);

	static Verdict trust(Authentication caller) {
		return new Verdict(HttpStatus.OK, "", caller);
	}

	static Verdict refuse(HttpStatus status, String reason) {
		return new Verdict(status, reason, null);
	}

	boolean passes() {
		return this.status == HttpStatus.OK;
	}

	Map<String, String> headers() {
		return (this.status == HttpStatus.UNAUTHORIZED) ? Map.of(HttpHeaders.CONTENT_TYPE,
				MediaType.APPLICATION_JSON_VALUE, HttpHeaders.WWW_AUTHENTICATE, "Bearer")
				: Map.of(HttpHeaders.CONTENT_TYPE, MediaType.APPLICATION_JSON_VALUE);
	}

	/** Returns the refusal in the form that both HTTP protocols give an error. */
	byte[] body() {
		return JsonMapper.shared().writeValueAsBytes(Map.of("error", this.reason));
	}

}
