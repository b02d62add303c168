package io.tensorflux.internal.capi;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.util.HashSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.LongPredicate;
import java.util.function.LongSupplier;

import com.sun.jna.Pointer;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

/**
 * Keeps all calls of all back ends together within the {@link ProcessMemory}. A tensor
 * that does not fit is refused, and its call fails with {@code RESOURCE_EXHAUSTED}.
 * <p>
 * Nothing is estimated, and no frees are counted: each decision reads what the process
 * really holds. The {@link AllocationHook} gets a small share of the room as its credit,
 * so decisions are rare while memory is plentiful. The system counts memory only once it
 * is written to, so an allocation that is larger than the credit is written to here, and
 * counts as promised until then.
 * <p>
 * An allocation must leave a margin that grows with its size. So greedy calls are refused
 * while ordinary ones still find room. A kernel's own working memory cannot be refused,
 * so a large piece of it waits for other calls to end or fail.
 * <p>
 * TensorFlow's capped allocator would need no hook. But it waits ten seconds before it
 * fails, never gives memory back, and sees neither kernels' working memory nor ONNX
 * Runtime.
 */
public final class MemoryGuard {

	private static final System.Logger LOG = System.getLogger(MemoryGuard.class.getName());

	private static final int CREDITS_IN_THE_ROOM = 32;

	/** The room also shrinks by what the hook does not see, so a credit must not last. */
	private static final long MAX_CREDIT = 256 << 20;

	private static final long MIN_CREDIT = 512 << 10;

	private static final int MARGIN_FOR_EACH_BYTE = 8;

	/** Less working memory than this fits into the headroom, and never waits. */
	private static final long LEAST_THAT_WAITS = 8 << 20;

	/**
	 * Calls that wait may be holding what the others wait for. So their margin shrinks to
	 * an eighth in this time. After five times as long, one of them goes on regardless.
	 */
	private static final long PATIENCE_MILLIS = 2000;

	private static final long PIECE = 4 << 20;

	private static final AtomicLong PROMISED = new AtomicLong();

	private static final AtomicLong SHORTAGES = new AtomicLong();

	private static final AtomicLong LAST_OVERDRAFT = new AtomicLong(System.nanoTime());

	private static final AtomicInteger LOADS = new AtomicInteger();

	private static final Set<String> LIBRARIES = new HashSet<>();

	/** The class's own lock is held while libraries are looked up, which may allocate. */
	private static final Object DECISIONS = new Object();

	private static volatile @Nullable AllocationHook hook;

	private static volatile @Nullable ArenaEnds arenaEnds;

	private static long maxCredit;

	private static int runtimes;

	private MemoryGuard() {
	}

	/**
	 * Guards a loaded library from now on, where the platform allows that.
	 * @param library its ELF name
	 * @param forTensors the symbol of the function from which it gets its tensors. That
	 * takes a size and an alignment, and its memory goes to {@code free}.
	 * @param mayFail tells from the frame pointer of that function's caller whether a
	 * failure would fail only the call
	 */
	public static synchronized void watch(String library, String forTensors, LongPredicate mayFail) {
		if (!LIBRARIES.add(library)) {
			return;
		}
		try {
			if (ProcessMemory.IS_DETAILED && AllocationHook.isSupported()) {
				if (hook == null) {
					arenaEnds = new ArenaEnds();
					hook = new AllocationHook(MemoryGuard::allocate);
				}
				hook.setEnabled(runtimes > 0);
				hook.install(library, forTensors, mayFail);
			}
		}
		catch (IOException | RuntimeException | LinkageError failure) {
			LOG.log(Level.WARNING, "The memory that " + library + " takes for calls cannot be bounded: " + failure);
		}
	}

	/** Adds what to do to a back end's report that it got no memory. */
	public static TfException explain(TfException failure) {
		return (failure.code() == StatusCode.RESOURCE_EXHAUSTED && failure.fix().isEmpty())
				? outOfMemory(StringUtils.substringBefore(failure.problem(), " Hint: ")) : failure;
	}

	static TfException outOfMemory(String detail) {
		return new TfException(StatusCode.RESOURCE_EXHAUSTED, "The process has too little memory left. " + detail,
				"Try again when fewer calls are running, ask for less at once, or give the process more memory.");
	}

	/** Counts the open runtimes. Without one, the guard rests. */
	static synchronized void countRuntimes(int change) {
		runtimes += change;
		if (hook != null) {
			hook.setEnabled(runtimes > 0);
		}
	}

	/** Runs work that reads weights. They need no margin, so a model that fits loads. */
	static void loading(Runnable work) {
		LOADS.incrementAndGet();
		try {
			work.run();
		}
		finally {
			LOADS.decrementAndGet();
		}
	}

	/**
	 * Only the hook runs on the back ends' threads, so only it learns of their arenas.
	 */
	static void releaseArenaEnds() {
		Optional.ofNullable(arenaEnds).ifPresent(ArenaEnds::release);
	}

	/** Returns how often an allocation has found no room. */
	static long shortages() {
		return SHORTAGES.get();
	}

	/**
	 * Returns the room that is left, or zero if it cannot be told. It is below zero once
	 * allocations that are too small to be checked have used it up.
	 */
	static long room() {
		try {
			return ProcessMemory.IS_DETAILED ? roomFor(0) : 0;
		}
		catch (UncheckedIOException noFileHandleLeft) {
			return 0;
		}
	}

	private static long allocate(long size, BooleanSupplier mayFail, LongSupplier allocator) {
		long margin = (LOADS.get() > 0) ? 0
				: Math.min(MARGIN_FOR_EACH_BYTE * Math.min(size, ProcessMemory.LIMIT), ProcessMemory.reserve());
		Verdict verdict = decide(size, margin);
		if (verdict == Verdict.NO_ROOM && mayFail.getAsBoolean()) {
			return AllocationHook.Policy.REFUSED;
		}
		boolean waits = size >= LEAST_THAT_WAITS && size < ProcessMemory.LIMIT;
		long start = System.nanoTime();
		for (long waited = 0; waits && verdict == Verdict.NO_ROOM && !mayOverdraw(waited);) {
			LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
			waited = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
			verdict = decide(size, margin * Math.max(PATIENCE_MILLIS / 8, PATIENCE_MILLIS - waited) / PATIENCE_MILLIS);
		}
		return (verdict == Verdict.PROMISED) ? takePromised(size, allocator) : AllocationHook.Policy.UNCHANGED;
	}

	private static boolean mayOverdraw(long waitedMillis) {
		long now = System.nanoTime();
		long last = LAST_OVERDRAFT.get();
		return Math.min(waitedMillis, TimeUnit.NANOSECONDS.toMillis(now - last)) >= 5 * PATIENCE_MILLIS
				&& LAST_OVERDRAFT.compareAndSet(last, now);
	}

	private static Verdict decide(long size, long margin) {
		long needed = Math.min(size, ProcessMemory.LIMIT) + margin;
		synchronized (DECISIONS) {
			long room = roomFor(needed);
			boolean fits = needed <= room;
			// While new arenas turn up, a small credit lets the next ones be seen too.
			maxCredit = Objects.requireNonNull(arenaEnds).noteOwn() ? MIN_CREDIT
					: Math.min(maxCredit + MIN_CREDIT, MAX_CREDIT);
			Objects.requireNonNull(hook)
				.setCredit(Math.min(maxCredit, (fits ? room - size : room) / CREDITS_IN_THE_ROOM));
			if (!fits) {
				return Verdict.NO_ROOM;
			}
			if (size <= room / CREDITS_IN_THE_ROOM) {
				return Verdict.FITS;
			}
			PROMISED.addAndGet(size);
			return Verdict.PROMISED;
		}
	}

	/** Memory that has been freed but is still resident must not cause a refusal. */
	private static long roomFor(long needed) {
		long room = -PROMISED.get() + ProcessMemory.room();
		if (room < needed) {
			SHORTAGES.incrementAndGet();
			if (HeapTrimmer.trimUnlessRecent()) {
				return -PROMISED.get() + ProcessMemory.room();
			}
		}
		return room;
	}

	private static long takePromised(long size, LongSupplier allocator) {
		long left = size;
		try {
			long address = allocator.getAsLong();
			while (address != 0 && left > 0) {
				long piece = Math.min(left, PIECE);
				new Pointer(address + size - left).clear(piece);
				left -= piece;
				PROMISED.addAndGet(-piece);
			}
			return address;
		}
		finally {
			PROMISED.addAndGet(-left);
		}
	}

	private enum Verdict {

		FITS, PROMISED, NO_ROOM

	}

}
