package io.tensorflux.reactive;

import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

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
 * The states of one stream's keys. Rows hold on to the slot that they use and put it back
 * afterwards, so an eviction meanwhile loses nothing.
 * <p>
 * The key that has rested longest makes room. Caffeine's own bound would go by how often
 * keys were used, and so drop each new key for the sake of busy ones that are long gone.
 */
final class StateStore {

	private static final System.Logger LOG = System.getLogger(KeyedState.class.getName());

	/** About what the objects around a state's elements take. */
	private static final int ENTRY_BYTES = 256;

	private static final Duration FOR_EVER = Duration.ofDays(36_500);

	private final Cache<Object, Slot> resting;

	/**
	 * Whether slots leave the cache while in use, which is slower. Idle time then starts
	 * exactly at their return, whereas Caffeine may ignore a quick second access.
	 */
	private final boolean expires;

	/** A state counts as several keys if it is larger than this share of the heap. */
	private final long bytesForKey;

	private final long maxWeight;

	private final AtomicLong weight = new AtomicLong();

	private final AtomicInteger taken = new AtomicInteger();

	/** The stream's function, once it is known, if it has a context to report to. */
	private volatile @Nullable Reporter reporter;

	private boolean warned;

	StateStore(KeyedState options, ContextThreads threads) {
		long bytes = Runtime.getRuntime().maxMemory() / 4;
		this.maxWeight = Math.min(options.maxKeys, bytes);
		this.bytesForKey = bytes / this.maxWeight;
		this.expires = options.maxIdle != null;
		Caffeine<Object, Slot> cache = Caffeine.newBuilder()
			.executor(Runnable::run)
			.expireAfterWrite(Objects.requireNonNullElse(options.maxIdle, FOR_EVER))
			.removalListener((key, slot, cause) -> removed(Objects.requireNonNull(slot), cause));
		if (options.maxIdle != null) {
			// Expiry runs the keys' own code, which must stay off the timer's thread.
			Executor stream = new StreamExecutor(threads);
			cache.scheduler((caller, expiry, delay, unit) -> Scheduler.forScheduledExecutorService(threads.timer())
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

	/** Returns a key's slot, which may be empty. It must be {@link #put} back. */
	Slot take(Object key) {
		Slot found = this.expires ? this.resting.asMap().remove(key) : this.resting.getIfPresent(key);
		Slot slot = (found != null) ? found : new Slot();
		slot.inUse = true;
		this.taken.addAndGet(this.expires ? 1 : 0);
		return slot;
	}

	void put(Object key, Slot slot) {
		slot.inUse = false;
		this.taken.addAndGet(this.expires ? -1 : 0);
		if (slot.state == null) {
			remove(key);
			return;
		}
		long size = 1 + (ENTRY_BYTES + bytes(slot.state)) / this.bytesForKey;
		// Only a new entry is sure to go to the end of Caffeine's line. Making one is
		// slow, so it waits until the store is half full.
		if (size != slot.weight || this.weight.get() > this.maxWeight / 2) {
			remove(key);
			slot.weight = size;
			this.weight.addAndGet(size);
			this.resting.put(key, slot);
		}
		long excess = this.weight.get() - this.maxWeight;
		if (excess > 0) {
			this.resting.policy()
				.expireAfterWrite()
				.orElseThrow()
				.oldest((int) Math.min(Integer.MAX_VALUE, excess))
				.forEach(this::evict);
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

	private void removed(Slot slot, RemovalCause cause) {
		this.weight.addAndGet(-slot.weight);
		slot.weight = 0;
		if (cause == RemovalCause.EXPIRED) {
			reportEviction("idle");
			reportSize();
		}
	}

	private void evict(Object key, Slot slot) {
		if (this.weight.get() <= this.maxWeight) {
			return;
		}
		remove(key);
		if (!slot.inUse) {
			reportEviction("size");
			if (!this.warned) {
				this.warned = true;
				LOG.log(System.Logger.Level.WARNING,
						"A stream of inferKeyed has more keys than it can keep, so those that have rested longest will start again. Raise KeyedState.maxKeys or the heap, or set maxIdle.");
			}
		}
	}

	/** The place of one key's state. */
	static final class Slot {

		@Nullable Tensors state;

		/** How often the stream had changed its version when the state was computed. */
		int swaps;

		private boolean inUse;

		/** How many keys it counts as, or 0 while it is not in the cache. */
		private long weight;

	}

	private record Reporter(CallListener listener, FunctionId id) {
	}

}
