package io.tensorflux.internal.call;

import java.lang.System.Logger.Level;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

import org.jspecify.annotations.Nullable;

/** The listeners of one context. One that throws does not cost the caller its answer. */
public final class CallListeners implements CallListener {

	private static final System.Logger LOG = System.getLogger(CallListeners.class.getName());

	private final List<CallListener> listeners = new CopyOnWriteArrayList<>();

	public void add(CallListener listener) {
		this.listeners.add(listener);
	}

	@Override
	public void called(Origin origin, long nanos, @Nullable Throwable failure) {
		for (CallListener listener : this.listeners) {
			try {
				listener.called(origin, nanos, failure);
			}
			catch (RuntimeException broken) {
				LOG.log(Level.WARNING, "A call listener failed", broken);
			}
		}
	}

}
