package io.tensorflux.internal.model;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

import com.google.protobuf.ByteString;

/**
 * A text file that fills a lookup table, as it was when its model was loaded.
 *
 * @param size its bytes, without the line ends after its last entry
 * @param kept its first bytes, since the file may be replaced while its model is served
 */
record TextTable(Path file, long size, long lines, boolean hasNul, ByteString kept) {

	private static final int MAX_KEPT_BYTES = 4 << 20;

	private static final int BLOCK_BYTES = 1 << 16;

	static TextTable read(Path file) throws IOException {
		long position = 0;
		long size = 0;
		long lines = 0;
		boolean hasNul = false;
		byte previous = '\n';
		ByteString kept = ByteString.EMPTY;
		try (InputStream content = Files.newInputStream(file)) {
			for (byte[] block = content.readNBytes(BLOCK_BYTES); block.length > 0; block = content
				.readNBytes(BLOCK_BYTES)) {
				kept = (position < MAX_KEPT_BYTES) ? kept.concat(ByteString.copyFrom(block)) : kept;
				for (byte next : block) {
					position++;
					size = (next == '\n' || next == '\r') ? size : position;
					lines += (previous == '\n') ? 1 : 0;
					hasNul |= next == 0;
					previous = next;
				}
			}
		}
		return new TextTable(file, size, lines, hasNul, kept);
	}

	/** Tells whether this is the start of another table, and lacks some of its text. */
	boolean isCutFrom(TextTable whole) {
		if (this.size >= whole.size || !whole.kept.startsWith(this.kept)) {
			return false;
		}
		if (this.size <= this.kept.size()) {
			return true;
		}
		try {
			long first = Files.mismatch(this.file, whole.file);
			// If the longer file has been replaced, what was kept of it must do.
			return first < 0 || first >= this.size;
		}
		catch (IOException gone) {
			return true;
		}
	}

}
