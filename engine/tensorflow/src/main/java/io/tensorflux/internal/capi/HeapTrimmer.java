package io.tensorflux.internal.capi;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;

/**
 * Gives freed memory back to the system, which neither glibc nor an arena does by itself.
 * <p>
 * What a session held goes back soon after it is freed. The working memory of calls is
 * different, because the next call would have to fault it in again. It goes back only if
 * it is a fair share of the process, and then when heavy calls have paused, when memory
 * is short, or else once a minute.
 */
public final class HeapTrimmer {

	static final Duration INTERVAL = Duration.ofMillis(500);

	private static final int LOOKS_IN_A_PAUSE = 4;

	private static final int LOOKS_IN_A_MINUTE = 120;

	private static final long LEAST_GROWTH = 32 << 20;

	/** A trim locks each of glibc's arenas in turn, so trims get a tenth of the time. */
	private static final int REST_FOR_EACH_TRIM = 10;

	private static volatile long restsUntil = System.nanoTime();

	private final Set<Runnable> arenas = ConcurrentHashMap.newKeySet();

	private final JavaHeap heap = new JavaHeap();

	private final BooleanSupplier isIdle;

	private volatile boolean hasFreed;

	private volatile boolean hasWorked;

	/** Whether calls may have left memory behind since the last pause. */
	private boolean isUntidy;

	private boolean isClosed;

	private int quietLooks;

	private int looksSinceRelease;

	private long shortages = MemoryGuard.shortages();

	/** The least that the process has held since it was last tidied in a pause. */
	private long least = ProcessMemory.used();

	HeapTrimmer(BooleanSupplier isIdle) {
		this.isIdle = isIdle;
	}

	/**
	 * Adds an action that frees the unused memory of a back end's arena. It may run
	 * beside calls. Running the result removes it.
	 */
	public Runnable addArena(Runnable release) {
		this.arenas.add(release);
		return () -> this.arenas.remove(release);
	}

	/** Notes that a graph or its weights have been freed. */
	public void freed() {
		this.hasFreed = true;
	}

	/** Notes a call that may need much memory. Steady calls mostly only read here. */
	public void working() {
		if (!this.hasWorked) {
			this.hasWorked = true;
		}
	}

	static void trim() {
		long start = System.nanoTime();
		CLibrary.trimHeap();
		long end = System.nanoTime();
		restsUntil = end + REST_FOR_EACH_TRIM * (end - start);
	}

	static boolean trimUnlessRecent() {
		boolean isDue = System.nanoTime() - restsUntil >= 0;
		if (isDue) {
			trim();
		}
		return isDue;
	}

	/** Gives back what the runtime has just freed. */
	synchronized void close() {
		this.isClosed = true;
		this.heap.stopShrinking();
		trim();
	}

	/** The runtime runs this at each {@link #INTERVAL}. */
	synchronized void look() {
		if (this.isClosed) {
			return;
		}
		if (this.heap.advance()) {
			// By now the JVM has also freed what its compilers used for the load or
			// burst.
			freed();
		}
		boolean hasWorked = this.hasWorked;
		this.hasWorked = false;
		this.isUntidy |= hasWorked;
		this.quietLooks = hasWorked ? 0 : Math.min(this.quietLooks + 1, LOOKS_IN_A_PAUSE);
		this.looksSinceRelease = Math.min(this.looksSinceRelease + 1, LOOKS_IN_A_MINUTE);
		boolean isShort = this.shortages != MemoryGuard.shortages();
		this.shortages = MemoryGuard.shortages();
		boolean isPause = this.quietLooks == LOOKS_IN_A_PAUSE && this.isIdle.getAsBoolean();
		this.least = Math.min(this.least, ProcessMemory.used());
		if (isShort || (this.isUntidy && (isPause || this.looksSinceRelease == LOOKS_IN_A_MINUTE) && hasGrown())) {
			release(isPause);
		}
		else if (this.hasFreed) {
			this.hasFreed = false;
			if (!trimUnlessRecent()) {
				freed();
			}
		}
	}

	private boolean hasGrown() {
		return ProcessMemory.used() - this.least > Math.max(LEAST_GROWTH, this.least / 10);
	}

	/** The steps that change how glibc and the JVM behave are taken only if need be. */
	private void release(boolean isPause) {
		this.hasFreed = false;
		this.looksSinceRelease = 0;
		this.arenas.forEach(Runnable::run);
		trim();
		if (hasGrown()) {
			MemoryGuard.releaseArenaEnds();
			trim();
		}
		if (isPause) {
			if (hasGrown()) {
				this.heap.startShrinking();
			}
			this.isUntidy = false;
			this.least = ProcessMemory.used();
		}
	}

}
