package io.tensorflux.tables.internal;

import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import java.util.function.LongPredicate;

import org.jspecify.annotations.Nullable;

/** Tells where a block of rows ends, by their number and their memory. */
public final class BlockSize implements LongPredicate {

	/** A block ends once its cells take about this much memory. */
	static final long MAX_BYTES = 2 << 20;

	private final IntSupplier mostRows;

	private int rows;

	private long bytes;

	public BlockSize(IntSupplier mostRows) {
		this.mostRows = mostRows;
	}

	@Override
	public boolean test(long rowBytes) {
		this.bytes += rowBytes;
		if (++this.rows < this.mostRows.getAsInt() && this.bytes < MAX_BYTES) {
			return false;
		}
		this.rows = 0;
		this.bytes = 0;
		return true;
	}

	/** Estimates a list from its first element, so that a long one costs no time. */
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
