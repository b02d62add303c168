package io.tensorflux.storage.internal;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.io.input.ProxyInputStream;
import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;
import io.tensorflux.support.ModelFolders;

/** One archive at a web address, which may end in {@code #sha256=HEX}. */
final class WebArchive implements ObjectStore {

	private static final Pattern ADDRESS = Pattern.compile("([^#]*)(?:#sha256=(\\p{XDigit}{64}))?",
			Pattern.CASE_INSENSITIVE);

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
			this.address = new URI(parts.group(1).replace(" ", "%20"));
		}
		catch (URISyntaxException malformed) {
			throw new ConfigurationException(
					"The address " + location + " is malformed: " + malformed.getReason() + ".",
					"Escape such characters with %.");
		}
		if (location.scheme().equals("http") && this.sha256.isEmpty()
				&& !location.host().matches("(localhost|127\\.0\\.0\\.1)(:\\d+)?")) {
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
			boolean zip = Arrays.equals(connection.getInputStream().readNBytes(2),
					"PK".getBytes(StandardCharsets.US_ASCII));
			String length = Objects.toString(connection.getHeaderField("Content-Range"),
					"" + connection.getContentLengthLong());
			String revision = this.sha256.isEmpty()
					? connection.getHeaderField("ETag") + " " + connection.getLastModified() + " " + length
					: this.sha256;
			long version = ModelFolders.versionNumber(ModelFolders.withoutExtension(this.location.name())).orElse(1);
			return List
				.of(new StoredObject(version + (zip ? ".zip" : ".tar.gz"), -1, revision, this.sha256, Instant.EPOCH));
		}
		finally {
			connection.disconnect();
		}
	}

	@Override
	public InputStream read(StoredObject object, long from, long length) throws IOException {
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

	/**
	 * Unlike the newer HttpClient, this one has a timeout for each read, which a large
	 * download needs, and follows no redirect from https to http.
	 */
	private HttpURLConnection connect(@Nullable String range) throws IOException {
		HttpURLConnection connection = (HttpURLConnection) this.address.toURL().openConnection();
		connection.setConnectTimeout((int) TIMEOUT.toMillis());
		connection.setReadTimeout((int) TIMEOUT.toMillis());
		Optional.ofNullable(range).ifPresent(bytes -> connection.setRequestProperty("Range", bytes));
		Optional.ofNullable(this.address.getUserInfo())
			.ifPresent(user -> connection.setRequestProperty("Authorization",
					"Basic " + Base64.getEncoder().encodeToString(user.getBytes(StandardCharsets.UTF_8))));
		int status;
		try {
			status = connection.getResponseCode();
		}
		catch (IOException failure) {
			throw new IOException("the server could not be reached: " + ObjectStore.kind(failure));
		}
		if (status != HttpURLConnection.HTTP_OK && status != HttpURLConnection.HTTP_PARTIAL) {
			connection.disconnect();
			throw new IOException("the server answered " + status);
		}
		return connection;
	}

}
