package io.tensorflux.files;

import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.util.Objects;
import java.util.Set;

import org.apache.commons.io.output.CloseShieldOutputStream;
import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.support.PrivateFiles;
import io.tensorflux.internal.support.ScratchFolder;

/**
 * A file that is written in a hidden folder, and published when it is complete. Standard
 * output is written at once.
 */
final class PendingFile implements Closeable {

	/** Whoever writes to it closes it before the commit. */
	final OutputStream out;

	private final Destination target;

	private final @Nullable ScratchFolder scratch;

	private final @Nullable FileChannel channel;

	PendingFile(Destination target, boolean isPrivate) throws IOException {
		this.target = target;
		Location location = target.location;
		if (location.isStandard()) {
			this.scratch = null;
			this.channel = null;
			this.out = new BufferedOutputStream(new StandardOutput(System.out), Compression.BUFFER);
			return;
		}
		this.scratch = location.isLocal() ? ScratchFolder
			.draft(Objects.requireNonNull(location.path().toAbsolutePath().getParent()), ".tensorflux-part-")
				: ScratchFolder.temporary("tensorflux-output-");
		Path draft = draft(this.scratch);
		this.channel = FileChannel.open(draft, Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
				isPrivate ? PrivateFiles.attributes(draft) : new FileAttribute<?>[0]);
		try {
			OutputStream file = CloseShieldOutputStream.wrap(Channels.newOutputStream(this.channel));
			this.out = new BufferedOutputStream(
					Compression.pack(new BufferedOutputStream(file, Compression.BUFFER), location.text()),
					Compression.BUFFER);
		}
		catch (IOException | RuntimeException failure) {
			close();
			throw failure;
		}
	}

	void commit(String kind) throws IOException {
		if (this.channel != null && this.scratch != null) {
			this.channel.force(false);
			this.channel.close();
			this.target.publish(draft(this.scratch), kind);
		}
	}

	/** Deletes what has not been committed. */
	@Override
	public void close() throws IOException {
		if (this.channel != null && this.scratch != null) {
			this.channel.close();
			this.scratch.close();
		}
	}

	private static Path draft(ScratchFolder scratch) {
		return scratch.path().resolve("part");
	}

	/** A {@link PrintStream} hides a full disk, and a reader that has left. */
	private static final class StandardOutput extends OutputStream {

		private final PrintStream out;

		StandardOutput(PrintStream out) {
			this.out = out;
		}

		@Override
		public void write(int value) throws IOException {
			write(new byte[] { (byte) value }, 0, 1);
		}

		@Override
		public void write(byte[] bytes, int from, int length) throws IOException {
			this.out.write(bytes, from, length);
			if (this.out.checkError()) {
				throw new IOException("standard output is closed or full");
			}
		}

	}

}
