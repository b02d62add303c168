package io.tensorflux.internal.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * A folder for work in progress, which does not stay behind if its process is killed.
 * <p>
 * Its owner holds a lock on a file beside it, and the operating system ends that lock
 * with the process. Whoever makes the next such folder removes those whose lock is free.
 */
public final class ScratchFolder implements AutoCloseable {

	private static final System.Logger LOG = System.getLogger(ScratchFolder.class.getName());

	private static final String LOCK = "lock";

	/**
	 * Marks the folders of this process, whichever class loader made them. Their locks
	 * must not be tried, since closing any channel of a file ends the process's lock on
	 * it.
	 */
	private static final String PROCESS = ProcessHandle.current().pid() + "-"
			+ ProcessHandle.current().info().startInstant().orElseGet(Instant::now).toEpochMilli() + "-";

	/**
	 * Some file systems have no locks. There a draft counts as abandoned when nothing in
	 * it has changed for this long.
	 */
	private static final Duration ABANDONED = Duration.ofHours(1);

	private final Path holder;

	private final FileChannel lock;

	private ScratchFolder(Path parent, String prefix) throws IOException {
		this.holder = Files.createTempDirectory(parent, prefix + PROCESS);
		// The file gets its name only once it is locked, so nobody finds it free.
		Path unlocked = this.holder.resolve(LOCK + ".tmp");
		Files.createDirectory(path());
		this.lock = FileChannel.open(unlocked, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
		try {
			if (this.lock.tryLock() != null) {
				Files.move(unlocked, this.holder.resolve(LOCK));
			}
		}
		catch (IOException noLocks) {
			LOG.log(Level.DEBUG, () -> this.holder + " cannot be locked", noLocks);
		}
	}

	/**
	 * Makes a folder in {@code java.io.tmpdir}, which only this user can read. It may be
	 * in use for months without a change, so only its lock shows that it was left.
	 */
	public static ScratchFolder temporary(String prefix) throws IOException {
		Path parent = Path.of(System.getProperty("java.io.tmpdir"));
		remove(parent, prefix, false);
		return new ScratchFolder(parent, prefix);
	}

	/**
	 * Makes a folder for a draft, after removing what killed processes left under that
	 * prefix.
	 */
	public static ScratchFolder draft(Path parent, String prefix) throws IOException {
		removeDrafts(parent, prefix);
		// JDK 17 refuses to create a folder where a link to one is.
		return new ScratchFolder(Files.isDirectory(parent) ? parent : Files.createDirectories(parent), prefix);
	}

	/**
	 * Removes the drafts that killed processes left under that prefix, as far as it may.
	 */
	public static void removeDrafts(Path parent, String prefix) {
		remove(parent, prefix, true);
	}

	private static void remove(Path parent, String prefix, boolean alsoByAge) {
		String[] names = parent.toFile()
			.list((folder, name) -> name.startsWith(prefix) && !name.startsWith(prefix + PROCESS));
		for (String name : Objects.requireNonNullElse(names, new String[0])) {
			Path left = parent.resolve(name);
			try {
				if (Files.exists(left.resolve(LOCK)) ? isFree(left) : alsoByAge && isStale(left)) {
					// After the rename, an owner that lives after all cannot publish half
					// of it.
					delete(Files.move(left, parent.resolve(prefix + UUID.randomUUID()),
							StandardCopyOption.ATOMIC_MOVE));
				}
			}
			catch (IOException | UncheckedIOException | OverlappingFileLockException notOurs) {
				LOG.log(Level.DEBUG, () -> left + " is left as it is", notOurs);
			}
		}
	}

	/**
	 * Returns the folder, which is empty at first. It may be moved away to publish it.
	 */
	public Path path() {
		return this.holder.resolve("files");
	}

	/** Deletes the folder. If that fails, a later process does it. */
	@Override
	public void close() {
		try (FileChannel held = this.lock) {
			if (held.isOpen()) {
				delete(this.holder);
			}
		}
		catch (IOException | UncheckedIOException failure) {
			LOG.log(Level.WARNING, this.holder + " could not be deleted", failure);
		}
	}

	private static boolean isFree(Path holder) throws IOException {
		if (Files.isSymbolicLink(holder) || !Files.isRegularFile(holder.resolve(LOCK), LinkOption.NOFOLLOW_LINKS)) {
			return false;
		}
		try (FileChannel channel = FileChannel.open(holder.resolve(LOCK), StandardOpenOption.WRITE)) {
			return channel.tryLock() != null;
		}
	}

	private static boolean isStale(Path left) throws IOException {
		long limit = Instant.now().minus(ABANDONED).toEpochMilli();
		try (Stream<Path> tree = Files.walk(left)) {
			return tree.allMatch(file -> file.toFile().lastModified() < limit);
		}
	}

	/**
	 * The lock's file goes after the files, so that a kill meanwhile leaves it to be
	 * found.
	 */
	private static void delete(Path holder) throws IOException {
		try (Stream<Path> tree = Files.walk(holder)) {
			Comparator<Path> lockLast = Comparator
				.comparing(file -> file.equals(holder) || file.equals(holder.resolve(LOCK)));
			for (Path file : tree.sorted(lockLast.thenComparing(Comparator.reverseOrder())).toList()) {
				Files.deleteIfExists(file);
			}
		}
	}

}
