package io.tensorflux.web.internal;

import java.util.LinkedHashMap;
import java.util.Map;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.codecs.spi.JsonBody;

/** A status, headers, and a body that is whole or still to come. */
final class Reply {

	static final String VERSION_HEADER = "Tensorflux-Model-Version";

	final int status;

	final Map<String, String> headers = new LinkedHashMap<>();

	final Blocks body;

	final @Nullable Flux<byte[]> stream;

	private Reply(int status, String type, Blocks body, @Nullable Flux<byte[]> stream) {
		this.status = status;
		this.body = body;
		this.stream = stream;
		this.headers.put(HttpHeaders.CONTENT_TYPE, type);
	}

	static Reply of(Blocks body) {
		return new Reply(200, MediaType.APPLICATION_JSON_VALUE, body, null);
	}

	static Reply of(Object tree) {
		return of(Blocks.uncharged(null).json(json -> JsonBody.writeTree(json, tree)));
	}

	static Reply lines(Flux<byte[]> lines) {
		return new Reply(200, MediaType.APPLICATION_NDJSON_VALUE, Blocks.uncharged(null), lines);
	}

	static Reply error(Throwable failure) {
		int status = (failure instanceof RefusedException refusal) ? refusal.status
				: ((failure instanceof TfException known) ? status(known.code()) : 500);
		Reply reply = new Reply(status, MediaType.APPLICATION_JSON_VALUE,
				of(Map.of("error", Failures.message(failure))).body, null);
		return (status == 503) ? reply.with(HttpHeaders.RETRY_AFTER, "1") : reply;
	}

	Reply with(String header, String value) {
		this.headers.put(header, value);
		return this;
	}

	private static int status(StatusCode code) {
		return switch (code) {
			case INVALID_ARGUMENT, FAILED_PRECONDITION, OUT_OF_RANGE -> 400;
			case UNAUTHENTICATED -> 401;
			case PERMISSION_DENIED -> 403;
			case NOT_FOUND -> 404;
			case ALREADY_EXISTS, ABORTED -> 409;
			case RESOURCE_EXHAUSTED -> 429;
			case CANCELLED -> 499;
			case UNIMPLEMENTED -> 501;
			case UNAVAILABLE -> 503;
			case DEADLINE_EXCEEDED -> 504;
			default -> 500;
		};
	}

}
