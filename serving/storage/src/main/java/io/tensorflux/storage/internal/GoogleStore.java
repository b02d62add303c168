package io.tensorflux.storage.internal;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

import com.google.api.client.http.FileContent;
import com.google.api.client.http.HttpRequestInitializer;
import com.google.api.client.http.HttpResponseException;
import com.google.api.client.http.javanet.NetHttpTransport;
import com.google.api.client.json.gson.GsonFactory;
import com.google.api.services.storage.Storage;
import com.google.api.services.storage.StorageScopes;
import com.google.api.services.storage.model.StorageObject;
import com.google.auth.http.HttpCredentialsAdapter;
import com.google.auth.oauth2.GoogleCredentials;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.function.IOSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A prefix in a bucket of Google Cloud Storage, with the application's default
 * credentials. Without any it can still read a public bucket, or an emulator.
 */
final class GoogleStore implements Bucket {

	private static final String EMULATOR = "STORAGE_EMULATOR_HOST";

	private final StoreLocation location;

	private final IOSupplier<HttpRequestInitializer> credentials;

	/** Kept once there are credentials, which may arrive after start-up. */
	private volatile @Nullable Storage client;

	GoogleStore(StoreLocation location) {
		this(location, GoogleStore::defaultCredentials);
	}

	GoogleStore(StoreLocation location, IOSupplier<HttpRequestInitializer> credentials) {
		// This fails at once if the SDK is missing.
		Stream.of(Storage.class, GoogleCredentials.class).forEach(Objects::requireNonNull);
		this.location = location;
		this.credentials = credentials;
	}

	/**
	 * An object with the gzip encoding arrives unpacked, while the store gives the size
	 * and the checksum of its packed bytes. So its size counts as unknown.
	 */
	@Override
	public List<StoredObject> list() throws IOException {
		return list("");
	}

	@Override
	public List<StoredObject> list(String start) throws IOException {
		Storage.Objects.List request = objects().list(this.location.host()).setPrefix(this.location.listed() + start);
		List<StoredObject> found = new ArrayList<>();
		do {
			com.google.api.services.storage.model.Objects page = call(request::execute);
			Objects.requireNonNullElse(page.getItems(), List.<StorageObject>of())
				.forEach(object -> found
					.add(new StoredObject(object.getName().substring(this.location.prefix().length()),
							"gzip".equalsIgnoreCase(object.getContentEncoding()) ? -1 : object.getSize().longValue(),
							String.valueOf(object.getGeneration()), Objects.toString(object.getCrc32c(), ""),
							Instant.ofEpochMilli((object.getUpdated() != null) ? object.getUpdated().getValue() : 0))));
			request.setPageToken(page.getNextPageToken());
		}
		while (request.getPageToken() != null);
		return found;
	}

	@Override
	public InputStream read(StoredObject object, long from, long length) throws IOException {
		Storage.Objects.Get request = objects().get(this.location.host(), this.location.prefix() + object.key())
			.setIfGenerationMatch(Long.valueOf(object.revision()));
		if (object.size() >= 0) {
			request.getRequestHeaders().setRange("bytes=" + from + "-" + (from + length - 1));
		}
		return content(request);
	}

	@Override
	public InputStream readNamed() throws IOException {
		return content(objects().get(this.location.host(), this.location.path()));
	}

	private InputStream content(Storage.Objects.Get request) throws IOException {
		request.set("alt", "media");
		return call(() -> request.executeUnparsed().getContent());
	}

	/** What was packed has passed gzip's own checksum while it was read. */
	@Override
	public boolean matches(StoredObject object, Path file) throws IOException {
		return object.size() < 0 || Bucket.super.matches(object, file);
	}

	@Override
	public boolean proves(StoredObject object, Path file) throws IOException {
		return object.checksum().equals(checksum(file));
	}

	@Override
	public String mark(String key) throws IOException {
		Map<String, String> metadata = call(
				() -> objects().get(this.location.host(), this.location.prefix() + key).execute())
			.getMetadata();
		return (metadata != null) ? metadata.getOrDefault(MARK, "") : "";
	}

	@Override
	public void put(String key, Path file, String mark) throws IOException {
		StorageObject object = new StorageObject().setCrc32c(checksum(file)).setMetadata(Map.of(MARK, mark));
		call(() -> {
			Storage.Objects.Insert request = objects()
				.insert(this.location.host(), object, new FileContent("application/octet-stream", file.toFile()))
				.setName(this.location.prefix() + key);
			request.setDisableGZipContent(true);
			request.getMediaHttpUploader().setDirectUploadEnabled(true);
			return request.execute();
		});
	}

	@Override
	public void delete(String key) throws IOException {
		call(() -> objects().delete(this.location.host(), this.location.prefix() + key).execute());
	}

	@Override
	public boolean create(String key, Path file) throws IOException {
		StorageObject object = new StorageObject().setCrc32c(checksum(file));
		return call(() -> {
			// An upload can be executed only once, so each attempt has its own.
			Storage.Objects.Insert request = objects()
				.insert(this.location.host(), object, new FileContent("application/octet-stream", file.toFile()))
				.setName(this.location.prefix() + key)
				.setIfGenerationMatch(0L);
			request.setDisableGZipContent(true);
			request.getMediaHttpUploader().setDirectUploadEnabled(true);
			try {
				request.execute();
				return true;
			}
			catch (HttpResponseException refused) {
				if (refused.getStatusCode() != HttpURLConnection.HTTP_PRECON_FAILED) {
					throw refused;
				}
				return false;
			}
		});
	}

	private synchronized Storage.Objects objects() {
		try {
			Storage known = (this.client != null) ? this.client : connect(this.credentials.get());
			this.client = known;
			return known.objects();
		}
		catch (IOException noCredentials) {
			return connect(null).objects();
		}
	}

	private static Storage connect(@Nullable HttpRequestInitializer credentials) {
		Storage.Builder builder = new Storage.Builder(new NetHttpTransport(), GsonFactory.getDefaultInstance(),
				credentials);
		ObjectStore.setting(EMULATOR)
			.ifPresent(host -> builder.setRootUrl(host.contains("://") ? host : "http://" + host));
		return builder.setApplicationName("tensorflux").build();
	}

	private static HttpRequestInitializer defaultCredentials() throws IOException {
		if (ObjectStore.setting(EMULATOR).isPresent()) {
			return request -> {
			};
		}
		return new HttpCredentialsAdapter(
				GoogleCredentials.getApplicationDefault().createScoped(StorageScopes.DEVSTORAGE_READ_WRITE));
	}

	private static String checksum(Path file) throws IOException {
		return Base64.getEncoder()
			.encodeToString(ByteBuffer.allocate(Integer.BYTES)
				.putInt((int) FileUtils.checksum(file.toFile(), new CRC32C()).getValue())
				.array());
	}

	private <T> T call(Callable<T> request) throws IOException {
		return Retries.run(() -> {
			try {
				return request.call();
			}
			catch (HttpResponseException refused) {
				int status = refused.getStatusCode();
				boolean denied = status == HttpURLConnection.HTTP_UNAUTHORIZED
						|| status == HttpURLConnection.HTTP_FORBIDDEN;
				throw Retries.refusal(status, "Google Cloud Storage answered " + status
						+ ((denied && this.client == null) ? ", and no Google credentials were found" : ""));
			}
			catch (Exception failure) {
				throw Retries.unreachable("Google Cloud Storage", failure);
			}
		});
	}

}
