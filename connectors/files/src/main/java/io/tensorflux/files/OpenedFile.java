package io.tensorflux.files;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;

import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BoundedInputStream;
import org.apache.commons.io.input.ReaderInputStream;
import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.support.ScratchFolder;

/** A file that is being read, with all that must be closed when the reading ends. */
final class OpenedFile implements Closeable {

	final Part part;

	private final Deque<Closeable> resources = new ArrayDeque<>();

	private @Nullable BoundedInputStream counted;

	private boolean isPacked;

	OpenedFile(Part part) {
		this.part = part;
	}

	/** Reads the file from its start, unpacked, and text in UTF-8 or with its mark. */
	InputStream bytes() throws IOException {
		FileFormat format = this.part.format();
		this.counted = BoundedInputStream.builder().setInputStream(own(this.part.stream().get())).get();
		BufferedInputStream raw = new BufferedInputStream(this.counted, Compression.BUFFER);
		InputStream bytes = own(Compression.unpack(raw, this.part.name(), format));
		this.isPacked = !bytes.equals(raw);
		Charset encoding = this.part.input().encoding;
		if (encoding != null && format.isText()) {
			bytes = ReaderInputStream.builder()
				.setReader(new InputStreamReader(bytes, encoding.newDecoder()))
				.setCharset(StandardCharsets.UTF_8)
				.get();
		}
		return bytes.equals(raw) ? raw : new BufferedInputStream(bytes, Compression.BUFFER);
	}

	/** Returns it as a plain local file, for a format that is read from its end. */
	Path unpacked() throws IOException {
		InputStream bytes = bytes();
		if (!this.isPacked && this.part.file() != null
				&& this.part.file().get().getFileSystem().equals(FileSystems.getDefault())) {
			return this.part.file().get();
		}
		ScratchFolder scratch = ScratchFolder.temporary("tensorflux-input-");
		own(scratch::close);
		Path copy = scratch.path().resolve("unpacked");
		Files.copy(bytes, copy);
		return copy;
	}

	/** Returns the share of the file that the latest stream has read. */
	double fractionRead() throws IOException {
		long size = (this.part.file() != null && this.part.size() <= 0) ? Files.size(this.part.file().get())
				: this.part.size();
		return (this.counted == null) ? 0 : Math.min(1, this.counted.getCount() / (double) Math.max(1, size));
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

	@Override
	public String toString() {
		return this.part.name();
	}

}
