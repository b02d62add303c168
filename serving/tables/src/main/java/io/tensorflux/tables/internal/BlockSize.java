package io.tensorflux.tables.internal;

import java.util.List;
import java.util.Map;

import org.jspecify.annotations.Nullable;

/** Tells where a block of rows ends, by their number and their memory. */
public final class BlockSize {

	private int rows;

	private long bytes;

	/** Counts a row. If that fills the block, it starts counting the next. */
	public boolean isFullWith(long rowBytes, int mostRows) {
		this.rows++;
		this.bytes += rowBytes;
		if (this.rows < mostRows && this.bytes < TableScorer.BLOCK_BYTES) {
			return false;
		}
		this.rows = 0;
		this.bytes = 0;
		return true;
	}

	/** Returns roughly what a cell takes on the heap. Lists are taken to be even. */
	public static long bytesOf(@Nullable Object cell) {
		if (cell instanceof String text) {
			return 48L + text.length();
		}
		if (cell instanceof Number || cell instanceof Boolean) {
			return 24;
		}
		if (cell instanceof List<?> list && !list.isEmpty()) {
			return 24 + list.size() * bytesOf(list.get(0));
		}
		if (cell instanceof Map<?, ?> map) {
			return map.values().stream().mapToLong(value -> 96 + bytesOf(value)).sum();
		}
		return 24L + ((cell instanceof byte[] binary) ? binary.length : 0);
	}

}
