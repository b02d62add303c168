package io.tensorflux.storage.internal;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.io.FilenameUtils;
import org.apache.commons.io.input.ProxyInputStream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;
import io.tensorflux.internal.support.ModelFolders;

/**
 * One archive at a web address, which may end in {@code #sha256=HEX}.
 * <p>
 * Redirects are followed, but never from https to http, and a password goes to no other
 * server.
 */
final class WebArchive implements ObjectStore {

	private static final Pattern ADDRESS = Pattern.compile("([^#]*)(?:#sha256=(\\p{XDigit}{64}))?",
			Pattern.CASE_INSENSITIVE);

	private static final Set<Integer> REDIRECTS = Set.of(301, 302, 303, 307, 308);

	private static final int MAX_REDIRECTS = 20;

	private final StoreLocation location;

	private final URI address;

	private final String sha256;

	WebArchive(StoreLocation location) {
		Matcher parts = ADDRESS.matcher(location.text());
		if (!parts.matches()) {
			throw new ConfigurationException("The address " + location + " has a # that no checksum follows.",
					"End it in #sha256= and 64 hexadecimal digits.");
		}
		this.location = location;
		this.sha256 = Objects.toString(parts.group(2), "").toLowerCase(Locale.ROOT);
		try {
			this.address = new URI(HubAddresses.archive(parts.group(1)).replace(" ", "%20"));
		}
		catch (URISyntaxException malformed) {
			throw new ConfigurationException(
					"The address " + location + " is malformed: " + malformed.getReason() + ".",
					"Escape such characters with %.");
		}
		if (isUnprotected(this.address)) {
			throw new ConfigurationException("Anyone on the way could change the model at " + location + ".",
					"Use https://, or end the address in #sha256= and its checksum.");
		}
	}

	/**
	 * Asks for the first bytes, since a signed address may allow nothing but GET, and
	 * since those bytes tell a zip file from a tar file.
	 */
	@Override
	public List<StoredObject> list() throws IOException {
		HttpURLConnection connection = connect("bytes=0-1");
		try {
			String start = new String(connection.getInputStream().readNBytes(2), StandardCharsets.ISO_8859_1);
			if (start.isBlank() || start.strip().startsWith("<")) {
				throw new IOException("it is a web page, and not an archive");
			}
			String length = Objects.toString(connection.getHeaderField("Content-Range"),
					"" + connection.getContentLengthLong());
			String revision = this.sha256.isEmpty()
					? connection.getHeaderField("ETag") + " " + connection.getLastModified() + " " + length
					: this.sha256;
			String name = FilenameUtils.getName(StringUtils.stripEnd(this.location.path(), "/"));
			long version = ModelFolders.versionNumber(ModelFolders.withoutExtension(name)).orElse(1);
			return List.of(new StoredObject(version + (start.equals("PK") ? ".zip" : ".tar.gz"), -1, revision,
					this.sha256, Instant.EPOCH));
		}
		finally {
			connection.disconnect();
		}
	}

	@Override
	public InputStream read(StoredObject object, long from, long length) throws IOException {
		return readNamed();
	}

	@Override
	public InputStream readNamed() throws IOException {
		HttpURLConnection connection = connect(null);
		long promised = connection.getContentLengthLong();
		// The JDK ends a stream that is cut short as if it were whole.
		return new ProxyInputStream(connection.getInputStream()) {

			private long count;

			@Override
			protected void afterRead(int read) throws IOException {
				this.count += Math.max(0, read);
				if (read < 0 && this.count < promised) {
					throw new IOException("the connection was dropped");
				}
			}

		};
	}

	@Override
	public boolean proves(StoredObject object, Path file) throws IOException {
		return this.sha256.equals(new DigestUtils("SHA-256").digestAsHex(file));
	}

	@Override
	public boolean create(String key, Path file) {
		throw new ConfigurationException("Nothing can be exported to " + this.location + ".", "Use s3:// or gs://.");
	}

	private HttpURLConnection connect(@Nullable String range) throws IOException {
		return Retries.run(() -> follow(range));
	}

	/** The JDK would follow neither a 308 nor a redirect from http to https. */
	private HttpURLConnection follow(@Nullable String range) throws IOException {
		URI target = this.address;
		for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
			HttpURLConnection connection = open(target.toURL(), range);
			int status;
			try {
				status = connection.getResponseCode();
			}
			catch (IOException failure) {
				throw Retries.unreachable("the server", failure);
			}
			if (status == HttpURLConnection.HTTP_OK || status == HttpURLConnection.HTTP_PARTIAL) {
				return connection;
			}
			String next = connection.getHeaderField("Location");
			connection.disconnect();
			if (next == null || !REDIRECTS.contains(status)) {
				throw Retries.refusal(status, "the server answered " + status);
			}
			target = redirect(target, next);
		}
		throw new IOException("the server redirects in a circle");
	}

	private URI redirect(URI from, String next) throws IOException {
		URI to;
		try {
			to = from.resolve(next.replace(" ", "%20"));
		}
		catch (IllegalArgumentException malformed) {
			throw new IOException("the server redirects to a malformed address");
		}
		if (!"https".equalsIgnoreCase(to.getScheme()) && !(isPlain(from) && isPlain(to) && !isUnprotected(to))) {
			throw new IOException("the server redirects to an address that is not https");
		}
		return to;
	}

	/**
	 * Unlike the newer HttpClient, this one has a timeout for each read, which a large
	 * download needs.
	 */
	private HttpURLConnection open(URL target, @Nullable String range) throws IOException {
		HttpURLConnection connection = (HttpURLConnection) target.openConnection();
		connection.setInstanceFollowRedirects(false);
		connection.setConnectTimeout((int) TIMEOUT.toMillis());
		connection.setReadTimeout((int) TIMEOUT.toMillis());
		Optional.ofNullable(range).ifPresent(bytes -> connection.setRequestProperty("Range", bytes));
		String user = this.address.getUserInfo();
		if (user != null && isOwnServer(target)) {
			connection.setRequestProperty("Authorization",
					"Basic " + Base64.getEncoder().encodeToString(user.getBytes(StandardCharsets.UTF_8)));
		}
		return connection;
	}

	/** Another port is another server, unless it is the same host's port for https. */
	private boolean isOwnServer(URL target) throws IOException {
		URL own = this.address.toURL();
		return own.getHost().equalsIgnoreCase(target.getHost())
				&& (port(own) == port(target) || (isPlain(this.address) && target.getProtocol().equals("https")));
	}

	private static int port(URL address) {
		return (address.getPort() < 0) ? address.getDefaultPort() : address.getPort();
	}

	/** Tells whether someone on the way could change what that address gives. */
	private boolean isUnprotected(URI target) {
		return isPlain(target) && this.sha256.isEmpty()
				&& !String.valueOf(target.getHost()).matches("localhost|127\\.0\\.0\\.1");
	}

	private static boolean isPlain(URI target) {
		return "http".equalsIgnoreCase(target.getScheme());
	}

}
