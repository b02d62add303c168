package io.tensorflux.storage.internal;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

import io.tensorflux.spi.BucketFiles;
import io.tensorflux.storage.internal.ObjectStore.StoredObject;

/** Copies files through the same clients that fetch models. */
public final class BucketTransfers implements BucketFiles {

	private final Map<String, Bucket> buckets = new ConcurrentHashMap<>();

	@Override
	public List<BucketFile> list(String bucket, String start) throws IOException {
		Bucket store = open(bucket);
		return store.list(start).stream().<BucketFile>map(object -> new Listed(store, object)).toList();
	}

	@Override
	public String mark(String bucket, String key) throws IOException {
		return open(bucket).mark(key);
	}

	@Override
	public void upload(String bucket, String key, Path file, String mark) throws IOException {
		open(bucket).put(key, file, mark);
	}

	@Override
	public void delete(String bucket, String key) throws IOException {
		open(bucket).delete(key);
	}

	@Override
	public void close() {
		this.buckets.values().forEach(Bucket::close);
	}

	private Bucket open(String bucket) {
		return this.buckets.computeIfAbsent(bucket, url -> (Bucket) ObjectStore.open(StoreLocation.parse(url)));
	}

	private record Listed(Bucket store, StoredObject object) implements BucketFile {

		@Override
		public String key() {
			return this.object.key();
		}

		@Override
		public long size() {
			return this.object.size();
		}

		@Override
		public void download(Path file) throws IOException {
			// A store refuses a range of an empty object.
			try (InputStream in = (size() == 0) ? InputStream.nullInputStream()
					: this.store.read(this.object, 0, size())) {
				if (Files.copy(in, file, StandardCopyOption.REPLACE_EXISTING) < size()) {
					throw new IOException("the connection was dropped");
				}
			}
			catch (RuntimeException broken) {
				throw new IOException("the connection failed: " + ObjectStore.kind(broken));
			}
			if (!this.store.matches(this.object, file)) {
				throw new IOException("the checksum of " + key() + " is wrong");
			}
		}

	}

}
