package io.tensorflux.web.internal;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;

import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;

import org.springframework.http.server.RequestPath;
import org.springframework.web.util.UriUtils;

import io.tensorflux.InvalidInputException;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.protocol.internal.ModelPath;
import io.tensorflux.protocol.internal.ProtocolContext;
import io.tensorflux.protocol.internal.RequestMemory;
import io.tensorflux.protocol.spi.ProtocolOptions;
import io.tensorflux.serving.spi.failure.FailureKind;
import io.tensorflux.serving.spi.failure.RefusedException;

/**
 * A request, on either web stack. Its adapter closes it once the reply is written or the
 * client has gone.
 */
abstract class HttpCall implements AutoCloseable {

	/** The part of a route that names a model, and perhaps a version. */
	static final String MODEL = "/(?<name>[^/:]+)(?:/versions/0*(?<version>\\d{1,19}))?";

	private static final Missing NULL_IS_REFUSED = Missing.of(false, "add ?missing=nan to the URL");

	private static final Missing NULL_IS_NAN = new Missing(true, "");

	/** The models as this request's caller sees them. */
	final ProtocolContext context;

	final ProtocolOptions options;

	final RequestMemory memory;

	final String method;

	/** The path below the base path, still percent-encoded. */
	final String path;

	/** The context path and the base path, which come before the path in the URL. */
	final String root;

	/** The declared length of the body, or -1. */
	final long contentLength;

	private final String query;

	private final Disposable.Composite held = Disposables.composite();

	HttpCall(ProtocolContext context, String method, RequestPath whole, @Nullable String query, long contentLength) {
		this.context = context;
		this.options = context.options();
		this.memory = new RequestMemory(context);
		this.method = method;
		this.contentLength = contentLength;
		this.path = whole.pathWithinApplication().value().substring(this.options.basePath().length());
		this.root = whole.contextPath().value() + this.options.basePath();
		this.query = Objects.requireNonNullElse(query, "");
	}

	/** Returns a header, or an empty string. */
	abstract String header(String name);

	/** Reads the whole body, or fails as {@link #late} once the timeout has passed. */
	abstract Mono<RequestBuffer> read(RequestBuffer body);

	/** Returns the body as a stream that blocks. */
	abstract InputStream stream() throws IOException;

	/** Sets the {@code uri} tag of {@code http.server.requests}. */
	abstract void setPathPattern(String pattern);

	/** Names the route that the request has taken, by its path below the base path. */
	final void matched(String route) {
		setPathPattern(this.options.basePath() + route);
	}

	/** Notes a route that contains {@link #MODEL}, and returns the model it names. */
	final ModelPath matchedModel(String prefix, Matcher route, @Nullable String label) {
		String version = route.group("version");
		long number = (version == null) ? -1
				: ModelFolders.versionNumber(version)
					.orElseThrow(() -> new InvalidInputException("The version " + version + " is too large.",
							"A version is at most " + Long.MAX_VALUE + "."));
		ModelPath model = new ModelPath(decode(route.group("name")), number, (label != null) ? decode(label) : "");
		String selector = (label != null) ? "/labels/{label}" : ((version != null) ? "/versions/{version}" : "");
		matched(prefix + "/{name}" + selector + route.group("verb"));
		return model;
	}

	final InvalidInputException malformed(String fix) {
		return new InvalidInputException("Malformed request: " + ErrorText.shorten(this.method + " " + this.path) + ".",
				fix);
	}

	final ReplyBuffer newReplyBuffer() {
		return new ReplyBuffer(this.memory, this.memory::charge);
	}

	/** Reads the URL alone: asking a servlet for a parameter could consume the body. */
	final Optional<String> parameter(String name) {
		return Arrays.stream(this.query.split("&", -1))
			.filter(pair -> pair.startsWith(name + "="))
			.map(pair -> decode(pair.substring(name.length() + 1)))
			.findFirst();
	}

	/** Returns what the caller has declared a null among the inputs to mean. */
	final Missing missing() {
		String meaning = this.query.isEmpty() ? null : parameter("missing").orElse(null);
		if (meaning != null && !meaning.equalsIgnoreCase("nan")) {
			throw new InvalidInputException("The parameter missing is '" + ErrorText.shorten(meaning) + "'.",
					"Write ?missing=nan, or leave it out.");
		}
		return (meaning != null) ? NULL_IS_NAN : NULL_IS_REFUSED;
	}

	static String decode(String segment) {
		try {
			return UriUtils.decode(segment, StandardCharsets.UTF_8);
		}
		catch (IllegalArgumentException malformed) {
			throw new InvalidInputException("The URL has a malformed percent escape.", "Write a percent sign as %25.");
		}
	}

	final RefusedException late() {
		return new RefusedException(FailureKind.LATE_BODY,
				"The body did not arrive within " + this.options.timeout().toMillis() + " ms.",
				"Send less at once, or raise tensorflux.web.timeout.");
	}

	/** Frees something when this call is closed, or now if it already is. */
	final void onClose(Disposable resource) {
		if (!this.held.add(resource)) {
			resource.dispose();
		}
	}

	@Override
	public void close() {
		this.held.dispose();
		this.memory.close();
	}

}
