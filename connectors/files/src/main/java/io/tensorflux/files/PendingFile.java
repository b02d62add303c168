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
import java.util.zip.GZIPOutputStream;

import org.apache.commons.io.output.CloseShieldOutputStream;

import io.tensorflux.ConfigurationException;
import io.tensorflux.support.ScratchFolder;

/** A file that is written in a hidden folder, and moved when it is complete. */
final class PendingFile implements Closeable {

	private static final int BUFFER = 1 << 16;

	/** Whoever writes to it closes it before the commit. */
	final OutputStream out;

	private final Path target;

	private final ScratchFolder scratch;

	private final Path draft;

	private final FileChannel channel;

	PendingFile(Path target) throws IOException {
		this.target = target.toAbsolutePath();

		if (Files.exists(target) && !Files.isRegularFile(target)) {
			throw new ConfigurationException(target + " is not a file.", "Name a file to write.");
		}
		this.scratch = ScratchFolder.draft(Objects.requireNonNull(this.target.getParent()), ".tensorflux-part-");
		this.draft = this.scratch.path().resolve("part");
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
		this.scratch.close();
	}

}
