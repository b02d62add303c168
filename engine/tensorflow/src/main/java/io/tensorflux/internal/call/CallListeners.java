package io.tensorflux.internal.call;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.support.LoadPace;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.FunctionId;

/** The listeners of one context. If one throws, the caller still gets its answer. */
public final class CallListeners implements CallListener {

	private static final System.Logger LOG = System.getLogger(CallListeners.class.getName());

	private static final int HISTORY = 1000;

	private final List<CallListener> listeners = new CopyOnWriteArrayList<>();

	/**
	 * Events that are replayed to late listeners, since Spring makes the meters after the
	 * first models and functions.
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
	public Call started(FunctionId id, @Nullable Object parent) {
		LoadPace.noteCall();
		if (this.listeners.isEmpty()) {
			return Call.UNHEARD;
		}
		List<Call> calls = new ArrayList<>(1);
		tell(this.listeners, listener -> calls.add(listener.started(id, parent)));
		return (rows, failure) -> tell(calls, call -> call.ended(rows, failure));
	}

	@Override
	public void batched(FunctionId id, int rows) {
		tell(this.listeners, listener -> listener.batched(id, rows));
	}

	@Override
	public void queued(FunctionId id, long rows) {
		tell(this.listeners, listener -> listener.queued(id, rows));
	}

	@Override
	public void waited(FunctionId id, long nanos) {
		tell(this.listeners, listener -> listener.waited(id, nanos));
	}

	@Override
	public void unknownValues(FunctionId id, String input, long count) {
		tell(this.listeners, listener -> listener.unknownValues(id, input, count));
	}

	@Override
	public void keysKept(FunctionId id, Object stream, long keys) {
		tell(this.listeners, listener -> listener.keysKept(id, stream, keys));
	}

	@Override
	public void keyEvicted(FunctionId id, String cause) {
		tell(this.listeners, listener -> listener.keyEvicted(id, cause));
	}

	@Override
	public void traced(FunctionId id) {
		record(listener -> listener.traced(id));
	}

	@Override
	public void audited(FunctionId id, boolean agreed) {
		if (agreed) {
			tell(this.listeners, listener -> listener.audited(id, true));
		}
		else {
			record(listener -> listener.audited(id, false));
		}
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
	private static <L> void tell(List<L> listeners, Consumer<L> news) {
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
