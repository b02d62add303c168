package io.tensorflux.reactive.internal;

import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import reactor.core.Scannable;
import reactor.core.publisher.GroupedFlux;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.spi.SavedSignature;

/**
 * One stream's claim on the state of the models that it calls. Two streams that were ever
 * subscribed at the same time cannot use the same state. Comparing their calls instead
 * would miss a short stream that happens to end before the other's first call. Nor can a
 * group of {@code groupBy} follow one with another key, though that has ended.
 */
public final class StateClaim {

	private static final AtomicLong CLOCK = new AtomicLong();

	/** The last claim on each piece of state. An entry ends with its model. */
	private static final Map<Object, StateClaim> CLAIMS = new WeakHashMap<>();

	private final long opened = CLOCK.incrementAndGet();

	private final AtomicLong closed = new AtomicLong(Long.MAX_VALUE);

	private volatile @Nullable Object groupKey;

	/**
	 * Looks for a group upstream of the stream's source or subscription. Give it both,
	 * since a source hides what it defers, and a subscription what comes later.
	 */
	public void findGroup(Object upstream) {
		Stream.concat(Stream.of(upstream), Scannable.from(upstream).parents())
			.filter(GroupedFlux.class::isInstance)
			.findFirst()
			.ifPresent(group -> this.groupKey = ((GroupedFlux<?, ?>) group).key());
	}

	/** Claims a function's state, or throws if it is another stream's. */
	public void take(ServedFunction function) {
		List<Object> state = (!function.isStateless() && function.function() instanceof SavedSignature saved)
				? saved.carriedState() : List.of();
		if (!state.isEmpty() && !tryTake(state)) {
			throw new TfException(StatusCode.FAILED_PRECONDITION,
					"Two groups, or two streams at once, use the state of the %s, so each would continue from the other's rows."
						.formatted(function.id()),
					"Use TfOperators.inferKeyed, which keeps a state for each key. If they are meant to share it, add .contextWrite(TfOperators.sharedState()), or ?state=shared to :stream.");
		}
	}

	/** Call it before the stream's end is passed on, which may start the next stream. */
	public void close() {
		this.closed.compareAndSet(Long.MAX_VALUE, CLOCK.incrementAndGet());
	}

	private boolean isOtherGroup(StateClaim other) {
		Object key = this.groupKey;
		return key != null && other.groupKey != null && !key.equals(other.groupKey);
	}

	private boolean tryTake(List<Object> state) {
		synchronized (CLAIMS) {
			for (Object piece : state) {
				StateClaim last = CLAIMS.getOrDefault(piece, this);
				if (!equals(last) && (last.closed.get() > this.opened || isOtherGroup(last))) {
					return false;
				}
			}
			state.forEach(piece -> CLAIMS.put(piece, this));
			return true;
		}
	}

}
