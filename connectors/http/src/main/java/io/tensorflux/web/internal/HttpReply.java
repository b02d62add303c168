package io.tensorflux.web.internal;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import tools.jackson.databind.json.JsonMapper;

import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;

import io.tensorflux.protocol.internal.ClientErrors;
import io.tensorflux.serving.spi.failure.FailureKind;

/** A status, headers, and a body that is either whole, in blocks, or still to come. */
record HttpReply(int status, Map<String, String> headers, List<byte[]> blocks, long length,
		@Nullable Flux<byte[]> stream) {

	static HttpReply of(ReplyBuffer body) {
		return json(200, body.blocks, body.length);
	}

	private static HttpReply ofTree(int status, Object tree) {
		byte[] body = JsonMapper.shared().writeValueAsBytes(tree);
		return json(status, List.of(body), body.length);
	}

	static Mono<HttpReply> ok(Object tree) {
		return Mono.just(ofTree(200, tree));
	}

	static HttpReply ofLines(Flux<byte[]> lines) {
		return new HttpReply(200, Map.of(HttpHeaders.CONTENT_TYPE, MediaType.APPLICATION_NDJSON_VALUE), List.of(), -1,
				lines);
	}

	static HttpReply ofFailure(Throwable failure) {
		FailureKind kind = FailureKind.of(failure);
		HttpReply reply = ofTree(kind.httpStatus(), Map.of("error", ClientErrors.message(failure)));
		return (kind == FailureKind.BUSY) ? reply.with(HttpHeaders.RETRY_AFTER, "1") : reply;
	}

	private static HttpReply json(int status, List<byte[]> blocks, long length) {
		return new HttpReply(status, new LinkedHashMap<>(), blocks, length, null).with(HttpHeaders.CONTENT_TYPE,
				MediaType.APPLICATION_JSON_VALUE);
	}

	HttpReply with(String header, String value) {
		this.headers.put(header, value);
		return this;
	}

}
