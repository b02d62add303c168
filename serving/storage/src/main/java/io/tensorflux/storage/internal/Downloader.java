package io.tensorflux.storage.internal;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;

import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

import io.tensorflux.spi.ContextThreads;
import io.tensorflux.storage.internal.ObjectStore.StoredObject;

/**
 * Copies a version's objects into a folder. Files, and the parts of large ones, are
 * fetched in parallel.
 */
final class Downloader {

	private static final int THREADS = 8;

	private static final int MAX_WAITING_PARTS = 1 << 20;

	private static final long PART_BYTES = 16 << 20;

	private Downloader() {
	}

	/** The room is how many bytes the version may have. */
	static void download(ObjectStore store, StoredVersion version, Path folder, long room, ContextThreads threads)
			throws IOException {
		AtomicReference<@Nullable IOException> failure = new AtomicReference<>();
		AtomicLong spare = new AtomicLong(room - version.bytes());
		List<Callable<Boolean>> parts = new ArrayList<>();
		for (Map.Entry<String, StoredObject> entry : version.files().entrySet()) {
			Path file = folder.resolve(entry.getKey());
			Files.createDirectories(file.getParent());
			Files.createFile(file);
			StoredObject object = entry.getValue();
			for (long from = 0; from < object.size() || (from == 0 && object.size() < 0); from += PART_BYTES) {
				long start = from;
				parts.add(() -> failure.get() == null && copy(store, object, file, start, spare, failure));
			}
		}
		try {
			threads.pool("download", THREADS, MAX_WAITING_PARTS).invokeAll(parts);
		}
		catch (InterruptedException interrupted) {
			Thread.currentThread().interrupt();
			throw new InterruptedIOException();
		}
		IOException first = failure.get();
		if (first != null) {
			throw first;
		}
		for (Map.Entry<String, StoredObject> entry : version.files().entrySet()) {
			if (!store.matches(entry.getValue(), folder.resolve(entry.getKey()))) {
				throw new IOException("the checksum of " + entry.getKey() + " is wrong");
			}
		}
	}

	/** Objects of unknown size share the spare bytes. */
	private static boolean copy(ObjectStore store, StoredObject object, Path file, long from, AtomicLong spare,
			AtomicReference<@Nullable IOException> failure) {
		long length = (object.size() < 0) ? Math.max(0, spare.get()) : Math.min(PART_BYTES, object.size() - from);
		try (InputStream in = store.read(object, from, length);
				FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
			long copied = IOUtils.copyLarge(in, Channels.newOutputStream(channel.position(from)), 0, length,
					new byte[1 << 16]);
			if (in.read() >= 0 || (object.size() < 0 && spare.addAndGet(-copied) < 0)) {
				throw new IOException((object.size() < 0) ? "it is larger than tensorflux.storage.cache-size allows"
						: "the store sent more than was asked for");
			}
			if (copied < length && object.size() >= 0) {
				throw new IOException("the connection was dropped");
			}
			// A restart during an outage cannot download them again, so the bytes must be
			// on disk.
			channel.force(false);
			return true;
		}
		catch (IOException | RuntimeException broken) {
			return failure.compareAndSet(null, (broken instanceof IOException known) ? known
					: new IOException("the connection failed: " + ObjectStore.kind(broken)));
		}
	}

}
