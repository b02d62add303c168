package io.tensorflux.files;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.zip.GZIPInputStream;

import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** A file that is being read, with all that must be closed when the reading ends. */
final class OpenedFile implements Closeable {

	private static final int BUFFER = 1 << 16;

	final Path path;

	private final Deque<Closeable> resources = new ArrayDeque<>();

	private @Nullable FileChannel channel;

	OpenedFile(Path path) {
		this.path = path;
	}

	/** Reads the file from its start, unzipped. */
	InputStream bytes() throws IOException {
		this.channel = own(FileChannel.open(this.path));
		InputStream raw = Channels.newInputStream(this.channel);
		return new BufferedInputStream(FileFormat.isGzipped(this.path) ? new GZIPInputStream(raw, BUFFER) : raw,
				BUFFER);
	}

	/** Returns the share of the file that the latest stream has read. */
	double fractionRead() throws IOException {
		return (this.channel == null) ? 0 : this.channel.position() / (double) Math.max(1, this.channel.size());
	}

	/** Has a resource closed with the file. */
	<T extends Closeable> T own(T resource) {
		this.resources.push(resource);
		return resource;
	}

	@Override
	public void close() {
		this.resources.forEach(IOUtils::closeQuietly);
	}

}
