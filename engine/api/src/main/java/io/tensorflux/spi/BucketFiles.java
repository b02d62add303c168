package io.tensorflux.spi;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.ServiceLoader;

/**
 * Copies whole files from and to buckets, which are named as {@code s3://BUCKET} or
 * {@code gs://BUCKET}. The storage module provides it, and {@link ServiceLoader} finds
 * it. It may be used from any thread, and its failures hold no secrets.
 */
public interface BucketFiles extends Closeable {

	/** Lists the objects whose keys start so. */
	List<BucketFile> list(String bucket, String start) throws IOException;

	/** Returns the mark that an object was uploaded with, or else an empty text. */
	String mark(String bucket, String key) throws IOException;

	/** Writes or replaces an object, and stores a mark in its metadata. */
	void upload(String bucket, String key, Path file, String mark) throws IOException;

	void delete(String bucket, String key) throws IOException;

	/** An object, as it was when it was listed. */
	interface BucketFile {

		String key();

		long size();

		/** Copies it to a file, and fails if it has changed or arrives damaged. */
		void download(Path file) throws IOException;

	}

}
