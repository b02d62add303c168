package io.tensorflux.internal.capi;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

import io.tensorflux.spi.ContextThreads;

/**
 * Frees what belongs to objects that users have dropped. The JDK's {@code Cleaner} would
 * do that too, but its thread cannot be ended with the context.
 */
public final class NativeCleaner {

	private static final Duration INTERVAL = Duration.ofMillis(100);

	private final ReferenceQueue<Object> dropped = new ReferenceQueue<>();

	private final Map<Reference<?>, Runnable> cleanUps = new ConcurrentHashMap<>();

	private final AtomicBoolean polling = new AtomicBoolean();

	private final ContextThreads threads;

	NativeCleaner(ContextThreads threads) {
		this.threads = threads;
	}

	/**
	 * Runs the clean-up once: when the holder has become unreachable, or when the result
	 * is run. The clean-up must not refer to the holder.
	 */
	@SuppressWarnings("FutureReturnValueIgnored")
	public Runnable register(Object holder, Runnable cleanUp) {
		Reference<?> reference = new PhantomReference<>(holder, this.dropped);
		this.cleanUps.put(reference, cleanUp);
		if (this.polling.compareAndSet(false, true)) {
			this.threads.repeat(INTERVAL, INTERVAL, this::cleanDropped);
		}
		return () -> clean(reference);
	}

	private void cleanDropped() {
		for (Reference<?> next = this.dropped.poll(); next != null; next = this.dropped.poll()) {
			clean(next);
		}
	}

	private void clean(Reference<?> reference) {
		Optional.ofNullable(this.cleanUps.remove(reference)).ifPresent(Runnable::run);
	}

}
