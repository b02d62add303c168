package io.tensorflux.files;

import java.io.Closeable;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermission;
import java.util.Optional;
import java.util.Set;

import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;
import io.tensorflux.spi.BucketFiles;

/**
 * Where a job writes, and what lies there now. No content can prove that a file is an
 * earlier output: training data has the same columns. So each written file gets a mark,
 * in an extended attribute or in its object's metadata. On a disk the mark holds the
 * file's size and time, so it ends when anything else changes the file.
 */
final class Destination implements Closeable {

	/** The mark of an output without rows, which is no loss to replace. */
	static final String NO_ROWS = "nothing";

	private static final String ATTRIBUTE = "user:tensorflux";

	final Location location;

	private final @Nullable BucketFiles buckets;

	Destination(Location location) {
		if (location.isLocal() ? Files.exists(location.path()) && !Files.isRegularFile(location.path())
				: location.text().endsWith("/")) {
			throw new ConfigurationException(location + " is not a file.",
					"Name a file to write, or - for standard output.");
		}
		this.location = location;
		this.buckets = location.isInBucket() ? Location.openBuckets() : null;
	}

	/**
	 * Returns nothing if nothing there could be lost, and else the kind of output that is
	 * there, which is empty for any other file.
	 */
	Optional<String> present() throws IOException {
		String kind = NO_ROWS;
		if (this.buckets != null) {
			String key = this.location.key();
			if (this.buckets.list(this.location.bucket(), key)
				.stream()
				.anyMatch(object -> object.key().equals(key) && object.size() != 0)) {
				kind = this.buckets.mark(this.location.bucket(), key);
			}
		}
		else if (this.location.isLocal() && Files.exists(this.location.path())
				&& Files.size(this.location.path()) > 0) {
			String mark = readMark(this.location.path());
			String stamp = stamp(this.location.path());
			kind = mark.endsWith(stamp) ? mark.substring(0, mark.length() - stamp.length()) : "";
		}
		return Optional.of(kind).filter(any -> !any.equals(NO_ROWS));
	}

	/** Puts a whole file in place, marked as that kind of output. */
	void publish(Path draft, String kind) throws IOException {
		if (this.buckets != null) {
			this.buckets.upload(this.location.bucket(), this.location.key(), draft, kind);
			return;
		}
		Path file = this.location.path();
		PosixFileAttributeView earlier = Files.getFileAttributeView(file, PosixFileAttributeView.class);
		if (earlier != null && Files.exists(file)) {
			// What its owner has kept from other users must stay so.
			Set<PosixFilePermission> allowed = Files.getPosixFilePermissions(draft);
			Set<PosixFilePermission> before = earlier.readAttributes().permissions();
			allowed.removeIf(right -> !right.name().startsWith("OWNER") && !before.contains(right));
			Files.setPosixFilePermissions(draft, allowed);
		}
		Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
		byte[] mark = (kind + stamp(file)).getBytes(StandardCharsets.UTF_8);
		try {
			Files.setAttribute(file, ATTRIBUTE, mark);
		}
		catch (IOException | UnsupportedOperationException noAttributes) {
			Files.move(Files.write(draft, mark), markFile(), StandardCopyOption.REPLACE_EXISTING);
		}
	}

	void delete() throws IOException {
		if (this.buckets != null) {
			this.buckets.delete(this.location.bucket(), this.location.key());
			return;
		}
		Files.delete(this.location.path());
		Files.deleteIfExists(markFile());
	}

	@Override
	public void close() {
		IOUtils.closeQuietly(this.buckets);
	}

	private String readMark(Path file) throws IOException {
		try {
			return new String((byte[]) Files.getAttribute(file, ATTRIBUTE), StandardCharsets.UTF_8);
		}
		catch (IOException | UnsupportedOperationException | IllegalArgumentException none) {
			return Files.isRegularFile(markFile()) ? Files.readString(markFile()) : "";
		}
	}

	/** Holds the mark on a file system that has no extended attributes. */
	private Path markFile() {
		return this.location.path().resolveSibling("." + this.location.path().getFileName() + ".tensorflux");
	}

	/** The first number is the version of the mark's form. */
	private static String stamp(Path file) throws IOException {
		return " 1 " + Files.size(file) + " " + Files.getLastModifiedTime(file).toMillis();
	}

}
