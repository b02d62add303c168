package io.tensorflux.files;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;

import io.tensorflux.spi.BucketFiles;

/** Buckets in a map. The storage module tests the real clients. */
public final class MemoryBuckets implements BucketFiles {

	static final NavigableMap<String, String> OBJECTS = new ConcurrentSkipListMap<>();

	private static final Map<String, String> MARKS = new ConcurrentHashMap<>();

	@Override
	public List<BucketFile> list(String bucket, String start) {
		return OBJECTS.keySet()
			.stream()
			.filter(url -> url.startsWith(bucket + "/" + start))
			.<BucketFile>map(url -> new Entry(url.substring(bucket.length() + 1), OBJECTS.get(url)))
			.toList();
	}

	@Override
	public String mark(String bucket, String key) {
		return MARKS.getOrDefault(bucket + "/" + key, "");
	}

	@Override
	public void upload(String bucket, String key, Path file, String mark) throws IOException {
		OBJECTS.put(bucket + "/" + key, Files.readString(file));
		MARKS.put(bucket + "/" + key, mark);
	}

	@Override
	public void delete(String bucket, String key) {
		OBJECTS.remove(bucket + "/" + key);
	}

	@Override
	public void close() {
	}

	private record Entry(String key, String content) implements BucketFile {

		@Override
		public long size() {
			return this.content.length();
		}

		@Override
		public void download(Path file) throws IOException {
			Files.writeString(file, this.content);
		}

	}

}
