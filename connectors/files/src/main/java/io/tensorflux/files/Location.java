package io.tensorflux.files;

import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Objects;
import java.util.ServiceLoader;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import org.apache.commons.lang3.StringUtils;

import io.tensorflux.ConfigurationException;
import io.tensorflux.spi.BucketFiles;

/** A place as the user names it: a path, a key in a bucket, or {@code -}. */
record Location(String text, FileSystem fileSystem) {

	/** A {@link Path} keeps only one of the slashes after the scheme. */
	private static final Pattern IN_BUCKET = Pattern.compile("(?is)(s3|gs)a?:/+([^/@]+)(?:/(.*))?");

	static Location of(String text) {
		Matcher url = IN_BUCKET.matcher(text);
		if (!url.matches() && text.matches("(?is)[a-z][a-z0-9+]+:/.*")) {
			throw new ConfigurationException(
					"A location that starts with " + StringUtils.substringBefore(text, ':') + ":// cannot be used.",
					"Give a path, s3://BUCKET/KEY, gs://BUCKET/KEY, or - for a standard stream.");
		}
		return new Location(url.matches() ? url.group(1).toLowerCase(Locale.ROOT) + "://" + url.group(2) + "/"
				+ Objects.toString(url.group(3), "") : text, FileSystems.getDefault());
	}

	static Location of(Path path) {
		return path.getFileSystem().equals(FileSystems.getDefault()) ? of(path.toString())
				: new Location(path.toString(), path.getFileSystem());
	}

	static BucketFiles openBuckets() {
		return ServiceLoader.load(BucketFiles.class, BucketFiles.class.getClassLoader())
			.findFirst()
			.orElseThrow(() -> new ConfigurationException("Files in buckets need the storage module.",
					"Add io.tensorflux:tensorflux-storage."));
	}

	boolean isStandard() {
		return this.text.equals("-");
	}

	boolean isInBucket() {
		return IN_BUCKET.matcher(this.text).matches();
	}

	boolean isLocal() {
		return !isStandard() && !isInBucket();
	}

	Path path() {
		return this.fileSystem.getPath(this.text);
	}

	String bucket() {
		return IN_BUCKET.matcher(this.text).replaceFirst("$1://$2");
	}

	String key() {
		return this.text.substring(bucket().length() + 1);
	}

	/** Tells whether both are one file, also through links. */
	boolean isSameAs(Location other) throws IOException {
		if (!isLocal() || !other.isLocal()) {
			return isInBucket() && equals(other);
		}
		boolean exists = Files.exists(path());
		if (exists != Files.exists(other.path())) {
			return false;
		}
		return exists ? Files.isSameFile(path(), other.path())
				: real(path().toAbsolutePath()).equals(real(other.path().toAbsolutePath()));
	}

	/** A file that does not exist yet may still lie below a link. */
	private static Path real(Path path) throws IOException {
		Path parent = path.getParent();
		return (parent == null || Files.exists(path)) ? path.toRealPath()
				: real(parent).resolve(path.getFileName()).normalize();
	}

	@Override
	public String toString() {
		return this.text;
	}

}
