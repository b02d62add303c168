package io.tensorflux.storage.internal;

import java.io.File;
import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.apache.commons.io.FileUtils;
import org.apache.commons.io.function.IOBiConsumer;

import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.internal.support.PrivateFiles;
import io.tensorflux.internal.support.ScratchFolder;
import io.tensorflux.spi.Lease;
import io.tensorflux.storage.internal.ObjectStore.StoredObject;

/**
 * The downloaded versions on disk, and the last listing of each location, from which a
 * restart serves during an outage. A version gets its folder by one rename, and is
 * checked again before each load. When room is needed, the least recently used one that
 * is not loaded goes.
 */
final class VersionCache {

	private static final System.Logger LOG = System.getLogger(VersionCache.class.getName());

	/** The format's version. Another format gets another folder. */
	private static final String FORMAT = "models-v1";

	private static final String NOTES = "notes-v1";

	private static final String DRAFT = ".download-";

	private final Path root;

	private final long limit;

	private final Map<Path, Integer> users = new HashMap<>();

	/** What the downloads that are under way will take. */
	private final AtomicLong reserved = new AtomicLong();

	VersionCache(Path folder, long limit) {
		this.root = folder.toAbsolutePath().resolve(FORMAT);
		this.limit = limit;
		ScratchFolder.removeDrafts(this.root, DRAFT);
	}

	/**
	 * Returns the version's folder, after downloading it if it is not there or is
	 * damaged.
	 * @param download fills a folder, with no more than the given bytes
	 */
	Lease<Path> obtain(ObjectStore store, StoreLocation location, StoredVersion version,
			IOBiConsumer<Path, Long> download) throws IOException {
		Path entry = entry(location, version);
		Lease<Path> lease = new Lease<>(entry.resolve(Long.toString(version.number())), () -> countUsers(entry, -1));
		countUsers(entry, 1);
		try {
			if (!isIntact(lease.get(), version, store)) {
				if (version.files().isEmpty()) {
					throw new IOException("its copy in the cache is damaged, and the store cannot be listed");
				}
				if (Files.exists(entry)) {
					LOG.log(Level.WARNING, "Version " + version.number() + " from " + location
							+ " is downloaded again, as its copy in " + entry + " is damaged or cannot be checked.");
					try (ScratchFolder trash = ScratchFolder.draft(this.root, DRAFT)) {
						discard(entry, trash);
					}
				}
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

	/**
	 * Tells whether a version would be served from files that nothing can check at
	 * present.
	 */
	boolean isUnchecked(StoreLocation location, StoredVersion version) {
		return version.files().isEmpty()
				&& !CacheChecksums.exist(entry(location, version).resolve(Long.toString(version.number())));
	}

	void remember(StoreLocation location, List<StoredVersion> versions) throws IOException {
		replace(fingerprints(location),
				versions.stream().map(version -> version.digest() + " " + version.fingerprint()).toList());
		replace(listing(location), versions.stream().map(StoredVersion::id).toList());
	}

	private void replace(Path file, List<String> lines) throws IOException {
		replace(file,
				lines.stream().map(line -> line + "\n").collect(Collectors.joining()).getBytes(StandardCharsets.UTF_8));
	}

	void replace(Path file, byte[] content) throws IOException {
		try (ScratchFolder draft = ScratchFolder.draft(this.root, DRAFT)) {
			Files.move(Files.write(draft.path().resolve("content"), content), file, StandardCopyOption.ATOMIC_MOVE);
		}
	}

	/** Returns those versions of the last listing that have been downloaded. */
	List<StoredVersion> remembered(StoreLocation location) {
		try (Stream<String> lines = Files.lines(listing(location))) {
			Properties fingerprints = new Properties();
			if (Files.exists(fingerprints(location))) {
				fingerprints.load(new StringReader(Files.readString(fingerprints(location))));
			}
			return lines.map(line -> line.split("-", 3))
				.filter(parts -> parts.length == 3)
				.flatMap(parts -> ModelFolders.versionNumber(parts[0])
					.stream()
					.mapToObj(number -> new StoredVersion(parts[2], number, parts[1],
							fingerprints.getProperty(parts[1], parts[1]), new TreeMap<>())))
				.filter(version -> Files.isDirectory(entry(location, version)))
				.toList();
		}
		catch (IOException | UncheckedIOException | IllegalArgumentException none) {
			return List.of();
		}
	}

	/** Returns the file for the copy of a single object. */
	Path copy(StoreLocation location) {
		return this.root.resolve(StoredVersion.shortDigest(location.text()) + ".object-v1");
	}

	/** Returns the folder for the copy of a model's notes. */
	Path notes(StoreLocation location, String prefix) {
		return this.root.resolveSibling(NOTES).resolve(StoredVersion.shortDigest(location.text() + "/" + prefix));
	}

	/**
	 * A folder from release 0.1.0 has no checksums of its own, and gets them if the
	 * store's agree. During an outage it is taken on trust.
	 */
	private static boolean isIntact(Path folder, StoredVersion version, ObjectStore store) {
		try {
			if (CacheChecksums.exist(folder)) {
				return CacheChecksums.match(folder);
			}
			for (Map.Entry<String, StoredObject> file : version.files().entrySet()) {
				if (!store.proves(file.getValue(), folder.resolve(file.getKey()))) {
					return false;
				}
			}
			if (!version.files().isEmpty()) {
				CacheChecksums.write(folder);
			}
			return Files.isDirectory(folder);
		}
		catch (IOException | UncheckedIOException unreadable) {
			return false;
		}
	}

	private void fill(Path entry, StoredVersion version, IOBiConsumer<Path, Long> download) throws IOException {
		try (ScratchFolder draft = ScratchFolder.draft(this.root, DRAFT)) {
			long room = makeRoom(version.bytes());
			try {
				// A version's samples and baseline may hold callers' data.
				Path folder = PrivateFiles.createFolder(draft.path().resolve(Long.toString(version.number())));
				download.accept(folder, room);
				CacheChecksums.write(folder);
				Files.move(draft.path(), entry, StandardCopyOption.ATOMIC_MOVE);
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
	}

	/** Deleting gigabytes is slow, so it is done after the lock has been released. */
	private long makeRoom(long bytes) throws IOException {
		try (ScratchFolder trash = ScratchFolder.draft(this.root, DRAFT)) {
			return reserve(bytes, trash);
		}
	}

	/** Picks what must go, and returns how much a download could have at most. */
	private synchronized long reserve(long bytes, ScratchFolder trash) throws IOException {
		List<File> unused = new ArrayList<>();
		long total = this.reserved.get();
		for (File entry : Objects.requireNonNullElse(this.root.toFile().listFiles(), new File[0])) {
			if (entry.isDirectory() && !entry.getName().startsWith(DRAFT)) {
				total += size(entry);
				if (!this.users.containsKey(entry.toPath())) {
					unused.add(entry);
				}
			}
		}
		long room = this.limit - total + unused.stream().mapToLong(VersionCache::size).sum();
		if (bytes > room) {
			throw new IOException("its " + bytes
					+ " bytes do not fit beside the loaded versions; raise tensorflux.storage.cache-size");
		}
		unused.sort(Comparator.comparingLong(File::lastModified));
		for (int i = 0; total + bytes > this.limit; i++) {
			total -= size(unused.get(i));
			discard(unused.get(i).toPath(), trash);
		}
		this.reserved.addAndGet(bytes);
		return room;
	}

	/**
	 * The folder is moved first, so that a process that is killed meanwhile leaves no
	 * half of a version under its own name.
	 */
	private static void discard(Path entry, ScratchFolder trash) throws IOException {
		Files.move(entry, trash.path().resolve(entry.getFileName()));
	}

	private synchronized void countUsers(Path entry, int change) {
		this.users.merge(entry, change, (count, more) -> (count + more > 0) ? count + more : null);
	}

	/** The checksums do not count, so that a version fits a cache of exactly its size. */
	private static long size(File entry) {
		return Stream.of(Objects.requireNonNullElse(entry.listFiles(File::isDirectory), new File[0]))
			.mapToLong(FileUtils::sizeOf)
			.sum();
	}

	private Path entry(StoreLocation location, StoredVersion version) {
		return this.root.resolve(StoredVersion.shortDigest(location.text() + version.id()));
	}

	private Path fingerprints(StoreLocation location) {
		return this.root.resolve(StoredVersion.shortDigest(location.text()) + ".fingerprints-v1");
	}

	private Path listing(StoreLocation location) {
		return this.root.resolve(StoredVersion.shortDigest(location.text()) + ".listing");
	}

}
