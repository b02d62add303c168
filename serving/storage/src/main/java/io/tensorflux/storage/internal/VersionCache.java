package io.tensorflux.storage.internal;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

import org.apache.commons.io.FileUtils;
import org.apache.commons.io.function.IOBiConsumer;

import io.tensorflux.spi.Lease;
import io.tensorflux.support.ModelFolders;

/**
 * The downloaded versions on disk, and the last listing of each location, from which a
 * restart serves during an outage. A version gets its folder by one rename, so one that
 * is there is whole. When room is needed, the least recently used one that is not loaded
 * goes.
 */
final class VersionCache {

	/** The format's version. Another format gets another folder. */
	private static final String FORMAT = "models-v1";

	private static final String NOTES = "notes-v1";

	private static final String DRAFT = ".download-";

	/** No download takes this long, so an older draft is what a killed process left. */
	private static final Duration ABANDONED = Duration.ofDays(1);

	private final Path root;

	private final long limit;

	private final Map<Path, Integer> users = new HashMap<>();

	/** What the downloads that are under way will take. */
	private final AtomicLong reserved = new AtomicLong();

	VersionCache(Path folder, long limit) {
		this.root = folder.toAbsolutePath().resolve(FORMAT);
		this.limit = limit;
	}

	/**
	 * Returns the version's folder, after downloading it if it is not there.
	 * @param download fills a folder, with no more than the given bytes
	 */
	Lease<Path> obtain(StoreLocation location, StoredVersion version, IOBiConsumer<Path, Long> download)
			throws IOException {
		Path entry = entry(location, version);
		Lease<Path> lease = new Lease<>(entry.resolve(Long.toString(version.number())), () -> countUsers(entry, -1));
		countUsers(entry, 1);
		try {
			if (!Files.isDirectory(lease.get())) {
				fill(entry, version, download);
			}
			Files.setLastModifiedTime(entry, FileTime.from(Instant.now()));
			return lease;
		}
		catch (IOException | RuntimeException failure) {
			lease.close();
			throw failure;
		}
	}

	void remember(StoreLocation location, List<StoredVersion> versions) throws IOException {
		Path draft = Files.createTempFile(Files.createDirectories(this.root), DRAFT, "");
		Files.write(draft, versions.stream().map(StoredVersion::id).toList());
		Files.move(draft, listing(location), StandardCopyOption.ATOMIC_MOVE);
	}

	/** Returns those versions of the last listing that have been downloaded. */
	List<StoredVersion> remembered(StoreLocation location) {
		try (Stream<String> lines = Files.lines(listing(location))) {
			return lines.map(line -> line.split("-", 3))
				.filter(parts -> parts.length == 3)
				.flatMap(parts -> ModelFolders.versionNumber(parts[0])
					.stream()
					.mapToObj(number -> new StoredVersion(parts[2], number, parts[1], new TreeMap<>())))
				.filter(version -> Files.isDirectory(entry(location, version)))
				.toList();
		}
		catch (IOException | UncheckedIOException none) {
			return List.of();
		}
	}

	/** Returns the folder for the copy of a model's notes. */
	Path notes(StoreLocation location, String prefix) {
		return this.root.resolveSibling(NOTES).resolve(StoredVersion.shortDigest(location.text() + "/" + prefix));
	}

	private void fill(Path entry, StoredVersion version, IOBiConsumer<Path, Long> download) throws IOException {
		Path draft = Files.createTempDirectory(Files.createDirectories(this.root), DRAFT);
		try {
			long room = makeRoom(version.bytes());
			try {
				download.accept(Files.createDirectory(draft.resolve(Long.toString(version.number()))), room);
				Files.move(draft, entry, StandardCopyOption.ATOMIC_MOVE);
			}
			catch (FileSystemException failure) {
				// If it is there now, another model or process has fetched it.
				if (!Files.isDirectory(entry)) {
					throw failure;
				}
			}
			finally {
				this.reserved.addAndGet(-version.bytes());
			}
			// The size of an archive on the web is known only now.
			makeRoom(0);
		}
		finally {
			FileUtils.deleteQuietly(draft.toFile());
		}
	}

	/** Deleting gigabytes is slow, so it is done after the lock has been released. */
	private long makeRoom(long bytes) throws IOException {
		List<File> trash = new ArrayList<>();
		try {
			return reserve(bytes, trash);
		}
		finally {
			trash.forEach(FileUtils::deleteQuietly);
		}
	}

	/** Picks what must go, and returns how much a download could have at most. */
	private synchronized long reserve(long bytes, List<File> trash) throws IOException {
		List<File> unused = new ArrayList<>();
		long total = this.reserved.get();
		for (File entry : Objects.requireNonNullElse(this.root.toFile().listFiles(), new File[0])) {
			if (entry.getName().startsWith(DRAFT)
					&& Instant.ofEpochMilli(entry.lastModified()).plus(ABANDONED).isBefore(Instant.now())) {
				trash.add(entry);
			}
			else if (entry.isDirectory() && !entry.getName().startsWith(DRAFT)) {
				total += FileUtils.sizeOf(entry);
				if (!this.users.containsKey(entry.toPath())) {
					unused.add(entry);
				}
			}
		}
		long room = this.limit - total + unused.stream().mapToLong(FileUtils::sizeOf).sum();
		if (bytes > room) {
			throw new IOException("its " + bytes
					+ " bytes do not fit beside the loaded versions; raise tensorflux.storage.cache-size");
		}
		unused.sort(Comparator.comparingLong(File::lastModified));
		for (int i = 0; total + bytes > this.limit; i++) {
			total -= FileUtils.sizeOf(unused.get(i));
			// The folder is renamed first, so that a process that is killed meanwhile
			// leaves no half of a version under its own name.
			trash.add(Files.move(unused.get(i).toPath(), this.root.resolve(DRAFT + UUID.randomUUID())).toFile());
		}
		this.reserved.addAndGet(bytes);
		return room;
	}

	private synchronized void countUsers(Path entry, int change) {
		this.users.merge(entry, change, (count, more) -> (count + more > 0) ? count + more : null);
	}

	private Path entry(StoreLocation location, StoredVersion version) {
		return this.root.resolve(StoredVersion.shortDigest(location.text() + version.id()));
	}

	private Path listing(StoreLocation location) {
		return this.root.resolve(StoredVersion.shortDigest(location.text()) + ".listing");
	}

}
