package io.tensorflux.internal.call;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

/** The listeners of one context. One that throws does not cost the caller its answer. */
public final class CallListeners implements CallListener {

	private static final System.Logger LOG = System.getLogger(CallListeners.class.getName());

	private static final int HISTORY = 1000;

	private final List<CallListener> listeners = new CopyOnWriteArrayList<>();

	/**
	 * Spring makes the meters after the first models and functions, so these are told
	 * again.
	 */
	private final List<Consumer<CallListener>> history = new ArrayList<>();

	public synchronized void add(CallListener listener) {
		this.history.forEach(news -> tell(List.of(listener), news));
		this.listeners.add(listener);
	}

	private synchronized void record(Consumer<CallListener> news) {
		if (this.history.size() < HISTORY) {
			this.history.add(news);
		}
		tell(this.listeners, news);
	}

	@Override
	public Call started(Origin origin, @Nullable Object parent) {
		if (this.listeners.isEmpty()) {
			return Call.UNHEARD;
		}
		List<Call> calls = new ArrayList<>(1);
		tell(this.listeners, listener -> calls.add(listener.started(origin, parent)));
		return (rows, failure) -> tell(calls, call -> call.ended(rows, failure));
	}

	@Override
	public void batched(Origin origin, int rows) {
		tell(this.listeners, listener -> listener.batched(origin, rows));
	}

	@Override
	public void queued(Origin origin, long rows) {
		tell(this.listeners, listener -> listener.queued(origin, rows));
	}

	@Override
	public void waited(Origin origin, long nanos) {
		tell(this.listeners, listener -> listener.waited(origin, nanos));
	}

	@Override
	public void traced(Origin origin) {
		record(listener -> listener.traced(origin));
	}

	@Override
	public void loaded(String model, long nanos, boolean admitted) {
		record(listener -> listener.loaded(model, nanos, admitted));
	}

	@Override
	public void retired(String model, long version) {
		tell(this.listeners, listener -> listener.retired(model, version));
	}

	/** Tells each listener, and logs what one throws. */
	public static <L> void tell(List<L> listeners, Consumer<L> news) {
		for (L listener : listeners) {
			try {
				news.accept(listener);
			}
			catch (RuntimeException broken) {
				LOG.log(Level.WARNING, "A listener failed", broken);
			}
		}
	}

}
