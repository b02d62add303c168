package io.tensorflux.files;

import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Objects;
import java.util.UUID;
import java.util.zip.GZIPOutputStream;

import org.apache.commons.io.output.CloseShieldOutputStream;

import io.tensorflux.ConfigurationException;

/** A file that is written under a hidden name, and renamed when it is complete. */
final class PendingFile implements Closeable {

	private static final int BUFFER = 1 << 16;

	/** Whoever writes to it closes it before the commit. */
	final OutputStream out;

	private final Path target;

	private final Path draft;

	private final FileChannel channel;

	PendingFile(Path target) throws IOException {
		this.target = target.toAbsolutePath();
		this.draft = this.target.resolveSibling(".tensorflux-" + UUID.randomUUID() + ".part");
		if (Files.exists(target) && !Files.isRegularFile(target)) {
			throw new ConfigurationException(target + " is not a file.", "Name a file to write.");
		}
		Path folder = Objects.requireNonNull(this.draft.getParent());
		if (!Files.isDirectory(folder)) {
			Files.createDirectories(folder);
		}
		this.channel = FileChannel.open(this.draft, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
		OutputStream file = CloseShieldOutputStream.wrap(Channels.newOutputStream(this.channel));
		this.out = new BufferedOutputStream(FileFormat.isGzipped(target) ? new GZIPOutputStream(file, BUFFER) : file,
				BUFFER);
	}

	void commit() throws IOException {
		this.channel.force(false);
		this.channel.close();
		Files.move(this.draft, this.target, StandardCopyOption.ATOMIC_MOVE);
	}

	/** Deletes what has not been committed. */
	@Override
	public void close() throws IOException {
		this.channel.close();
		Files.deleteIfExists(this.draft);
	}

}
