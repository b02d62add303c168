package io.tensorflux.files;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.Objects;
import java.util.zip.GZIPInputStream;

import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;

/** One reading of a file, unzipped, which knows how far it has come. */
final class InputStreams implements Closeable {

	private static final int BUFFER = 1 << 16;

	private final Path file;

	private final FileChannel channel;

	private final long size;

	InputStreams(Path file) throws IOException {
		this.file = file;
		this.channel = FileChannel.open(file);
		this.size = this.channel.size();
	}

	InputStream bytes() throws IOException {
		InputStream raw = Channels.newInputStream(this.channel);
		return new BufferedInputStream(Format.isGzipped(this.file) ? new GZIPInputStream(raw, BUFFER) : raw, BUFFER);
	}

	/**
	 * Bytes that are not UTF-8, or UTF-16 after its mark, are an error and never
	 * replaced.
	 */
	Reader text() throws IOException {
		BOMInputStream in = BOMInputStream.builder()
			.setInputStream(bytes())
			.setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
			.get();
		return new InputStreamReader(in,
				Charset.forName(Objects.requireNonNullElse(in.getBOMCharsetName(), "UTF-8")).newDecoder());
	}

	double fraction() throws IOException {
		return this.channel.position() / (double) Math.max(1, this.size);
	}

	@Override
	public void close() throws IOException {
		this.channel.close();
	}

}
