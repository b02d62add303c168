package io.tensorflux.web.internal;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;

import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;

import org.springframework.http.server.RequestPath;
import org.springframework.web.util.UriUtils;

import io.tensorflux.InvalidInputException;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.support.ErrorText;

/**
 * A request, on either web stack. Its adapter closes it once the reply is written or the
 * client has gone.
 */
abstract class Exchange implements AutoCloseable {

	private static final Missing NULL_IS_REFUSED = Missing.of(false, "add ?missing=nan to the URL");

	private static final Missing NULL_IS_NAN = new Missing(true, "");

	final MemoryBudget.Account account;

	final String method;

	/** The path below the base path, still percent-encoded. */
	final String path;

	/** What comes before that in the URL's path. */
	final String root;

	private final String query;

	private final WebOptions options;

	private final Disposable.Composite held = Disposables.composite();

	Exchange(ServingProtocol protocol, String method, RequestPath whole, @Nullable String query) {
		this.account = protocol.budget.new Account();
		this.method = method;
		this.options = protocol.options;
		this.path = whole.pathWithinApplication().value().substring(protocol.options.basePath().length());
		this.root = whole.contextPath().value() + protocol.options.basePath();
		this.query = Objects.requireNonNullElse(query, "");
	}

	/** Returns a header, or an empty string. */
	abstract String header(String name);

	abstract long contentLength();

	/** Reads the whole body, or fails as late after the timeout, unless that is zero. */
	abstract Mono<Bytes> read(Bytes body, Duration timeout);

	/** Returns the body as a stream that blocks. */
	abstract InputStream stream() throws IOException;

	/**
	 * Tells the web stack which route the request has taken, for
	 * {@code http.server.requests}.
	 * @param pattern the path within the application, with variables in place of names
	 */
	abstract void setPathPattern(String pattern);

	/** Names the route that the request has taken, by its path below the base path. */
	final void matched(String route) {
		setPathPattern(this.options.basePath() + route);
	}

	/** Returns a buffer for the reply, which is limited and charged as it is written. */
	final Blocks newReplyBuffer() {
		return new Blocks(this.account::charge, this.options);
	}

	/** Hears that the server is idle, so that the reply may come within microseconds. */
	void expectReply() {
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

	static RefusedException late(Duration timeout) {
		return new RefusedException(408, "The body did not arrive within " + timeout.toMillis() + " ms.",
				"Send less at once, or raise tensorflux.web.timeout.");
	}

	/** Closes something with the exchange, or now if that is closed. */
	final void onClose(Closeable resource) {
		Disposable closing = () -> {
			try {
				resource.close();
			}
			catch (IOException failure) {
				throw new UncheckedIOException(failure);
			}
		};
		if (!this.held.add(closing)) {
			closing.dispose();
		}
	}

	final boolean isClosed() {
		return this.held.isDisposed();
	}

	@Override
	public void close() {
		this.held.dispose();
		this.account.close();
	}

}
