package io.tensorflux.internal.capi;

import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

import com.sun.jna.Function;

/**
 * Frees the unused end of each of glibc's arenas, which {@code malloc_trim} leaves. That
 * is up to 64 MB for each thread that has run a large op.
 * <p>
 * An arena cuts its end back only when a large block of its own is freed, and only if the
 * end is past a threshold. A low threshold would slow a convolutional network by a sixth.
 * So this keeps a small block in each arena that it comes across, lowers the threshold
 * for a moment, and has each block grow and shrink.
 */
final class ArenaEnds {

	private static final int M_TRIM_THRESHOLD = -1;

	private static final int M_MMAP_THRESHOLD = -3;

	/**
	 * glibc raises its threshold for mapped blocks to this, and the other to twice this.
	 */
	private static final int HIGHEST_THRESHOLD = 32 << 20;

	/** An arena takes memory in aligned regions of 64 MB. */
	private static final int REGION_BITS = 26;

	/** A smaller block might come from the thread's cache, and so from any arena. */
	private static final long SMALL = 2 << 10;

	private static final long LARGE = 96 << 10;

	private static final int MAX_BLOCKS = 4096;

	private static final boolean IS_TUNED_BY_USER = Stream
		.of("MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_", "GLIBC_TUNABLES")
		.anyMatch(name -> System.getenv(name) != null);

	private final Function realloc = CLibrary.function("realloc");

	private final Function free = CLibrary.function("free");

	private final Function mallopt = CLibrary.function("mallopt");

	/** The address of the block that was first found in each region. */
	private final Map<Long, Long> blocks = new HashMap<>();

	/** Notes the calling thread's arena, and tells whether it is a new one. */
	synchronized boolean noteOwn() {
		long block = resize(0, SMALL);
		boolean isNew = block != 0 && this.blocks.size() < MAX_BLOCKS
				&& this.blocks.putIfAbsent(block >> REGION_BITS, block) == null;
		if (!isNew) {
			this.free.invokeVoid(new Object[] { block });
		}
		return isNew;
	}

	synchronized void release() {
		if (IS_TUNED_BY_USER) {
			return;
		}
		// Once a threshold has been set, glibc no longer raises either by itself.
		this.mallopt.invokeInt(new Object[] { M_MMAP_THRESHOLD, HIGHEST_THRESHOLD });
		this.mallopt.invokeInt(new Object[] { M_TRIM_THRESHOLD, 0 });
		this.blocks.replaceAll((region, block) -> resize(resize(block, LARGE), SMALL));
		this.mallopt.invokeInt(new Object[] { M_TRIM_THRESHOLD, 2 * HIGHEST_THRESHOLD });
	}

	private long resize(long block, long bytes) {
		long resized = this.realloc.invokeLong(new Object[] { block, bytes });
		return (resized != 0) ? resized : block;
	}

}
