package io.tensorflux.reactive;

import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.RemovalCause;
import com.github.benmanes.caffeine.cache.Scheduler;
import org.jspecify.annotations.Nullable;

import io.tensorflux.GraphFunction;
import io.tensorflux.Tensors;
import io.tensorflux.reactive.internal.StreamExecutor;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.ContextThreads;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.ManagedFunction;

/**
 * The states of one stream's keys between their rows. A state that is in use has been
 * taken out, so that no eviction can reach it.
 */
final class StateStore {

	private static final System.Logger LOG = System.getLogger(KeyedState.class.getName());

	/** About what the objects around a state's elements take. */
	private static final int ENTRY_BYTES = 256;

	private final Cache<Object, Kept> resting;

	private final AtomicBoolean warned = new AtomicBoolean();

	private final AtomicInteger taken = new AtomicInteger();

	/** The stream's function, once it is known, if it has a context to report to. */
	private volatile @Nullable Reporter reporter;

	StateStore(KeyedState options, ContextThreads threads) {
		// A state counts as several keys if it is larger than one key's share of the
		// heap.
		long bytes = Runtime.getRuntime().maxMemory() / 4;
		long keys = Math.min(options.maxKeys, bytes);
		long share = bytes / keys;
		Caffeine<Object, Kept> cache = Caffeine.newBuilder()
			.executor(Runnable::run)
			.maximumWeight(keys)
			.<Object, Kept>weigher(
					(key, kept) -> (int) Math.min(Integer.MAX_VALUE, 1 + (ENTRY_BYTES + bytes(kept.tensors())) / share))
			.removalListener((key, kept, cause) -> removed(cause));
		if (options.maxIdle != null) {
			// Expiry runs the keys' own code, which must stay off the timer's thread.
			Executor stream = new StreamExecutor(threads);
			cache.expireAfterWrite(options.maxIdle)
				.scheduler((caller, expiry, delay, unit) -> Scheduler.forScheduledExecutorService(threads.timer())
					.schedule(stream, expiry, delay, unit));
		}
		this.resting = cache.build();
	}

	static long bytes(Tensors tensors) {
		long bytes = 0;
		for (int i = 0; i < tensors.size(); i++) {
			bytes += tensors.get(i).byteSize();
		}
		return bytes;
	}

	/** Names the meters after the function that the stream calls first. */
	void reportAs(GraphFunction function) {
		if (this.reporter == null && function instanceof ManagedFunction managed) {
			this.reporter = new Reporter(managed.context().listener(), managed.id());
		}
	}

	/** Takes a key's state out, if it has one. It must be {@link #put} back. */
	@Nullable Kept take(Object key) {
		Kept kept = this.resting.asMap().remove(key);
		this.taken.incrementAndGet();
		return kept;
	}

	void put(Object key, @Nullable Kept kept) {
		this.taken.decrementAndGet();
		if (kept != null) {
			this.resting.put(key, kept);
		}
	}

	void remove(Object key) {
		this.resting.invalidate(key);
	}

	void clear() {
		this.taken.set(0);
		this.resting.invalidateAll();
		reportSize();
	}

	synchronized void reportSize() {
		Reporter to = this.reporter;
		if (to != null) {
			to.listener().keysKept(to.id(), this, this.resting.estimatedSize() + this.taken.get());
		}
	}

	void reportEviction(String cause) {
		Reporter to = this.reporter;
		if (to != null) {
			to.listener().keyEvicted(to.id(), cause);
		}
	}

	private void removed(RemovalCause cause) {
		if (cause == RemovalCause.EXPIRED) {
			reportEviction("idle");
			reportSize();
		}
		else if (cause == RemovalCause.SIZE) {
			reportEviction("size");
			if (!this.warned.getAndSet(true)) {
				LOG.log(System.Logger.Level.WARNING,
						"A stream of inferKeyed has more keys than it can keep, so those used least will start again. Raise KeyedState.maxKeys or the heap, or set maxIdle.");
			}
		}
	}

	/**
	 * A key's state.
	 *
	 * @param swaps how often the stream had changed its version when this was computed
	 */
	record Kept(Tensors tensors, int swaps) {
	}

	private record Reporter(CallListener listener, FunctionId id) {
	}

}
