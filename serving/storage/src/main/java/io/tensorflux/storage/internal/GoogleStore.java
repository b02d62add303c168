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
import org.jspecify.annotations.Nullable;

/**
 * A prefix in a bucket of Google Cloud Storage, with the application's default
 * credentials, or with none in an emulator.
 */
final class GoogleStore implements Bucket {

	private static final String EMULATOR = "STORAGE_EMULATOR_HOST";

	private final StoreLocation location;

	/** Made at the first request, so that credentials may arrive after start-up. */
	private @Nullable Storage client;

	GoogleStore(StoreLocation location) {
		// This fails at once if the SDK is missing.
		Stream.of(Storage.class, GoogleCredentials.class).forEach(Objects::requireNonNull);
		this.location = location;
	}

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
				.forEach(object -> found.add(new StoredObject(
						object.getName().substring(this.location.prefix().length()), object.getSize().longValue(),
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
		request.getRequestHeaders().setRange("bytes=" + from + "-" + (from + length - 1));
		request.set("alt", "media");
		return call(() -> request.executeUnparsed().getContent());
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
		Storage.Objects.Insert request = objects()
			.insert(this.location.host(), new StorageObject().setCrc32c(checksum(file)),
					new FileContent("application/octet-stream", file.toFile()))
			.setName(this.location.prefix() + key)
			.setIfGenerationMatch(0L);
		request.setDisableGZipContent(true);
		request.getMediaHttpUploader().setDirectUploadEnabled(true);
		return call(() -> {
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

	private synchronized Storage.Objects objects() throws IOException {
		if (this.client == null) {
			String emulator = System.getProperty(EMULATOR, System.getenv(EMULATOR));
			Storage.Builder builder = new Storage.Builder(new NetHttpTransport(), GsonFactory.getDefaultInstance(),
					(emulator != null) ? null : credentials());
			if (emulator != null) {
				builder.setRootUrl(emulator.contains("://") ? emulator : "http://" + emulator);
			}
			this.client = builder.setApplicationName("tensorflux").build();
		}
		return this.client.objects();
	}

	private static HttpRequestInitializer credentials() throws IOException {
		try {
			return new HttpCredentialsAdapter(
					GoogleCredentials.getApplicationDefault().createScoped(StorageScopes.DEVSTORAGE_READ_WRITE));
		}
		catch (IOException none) {
			throw new IOException("no Google credentials were found");
		}
	}

	private static String checksum(Path file) throws IOException {
		return Base64.getEncoder()
			.encodeToString(ByteBuffer.allocate(Integer.BYTES)
				.putInt((int) FileUtils.checksum(file.toFile(), new CRC32C()).getValue())
				.array());
	}

	private static <T> T call(Callable<T> request) throws IOException {
		try {
			return request.call();
		}
		catch (HttpResponseException refused) {
			throw new IOException("Google Cloud Storage answered " + refused.getStatusCode());
		}
		catch (Exception failure) {
			throw new IOException("Google Cloud Storage could not be reached: " + ObjectStore.kind(failure));
		}
	}

}
