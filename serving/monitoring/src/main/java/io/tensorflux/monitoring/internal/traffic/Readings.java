package io.tensorflux.monitoring.internal.traffic;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.DoubleSupplier;

/**
 * The figures that become meters where the application has Micrometer, which this module
 * does not need.
 */
public final class Readings {

	private final Map<List<Object>, Reading> present = new LinkedHashMap<>();

	private final List<Listener> listeners = new ArrayList<>();

	/** Adds a counter that stays for good. */
	public LongAdder counter(String name, String description, Map<String, String> tags) {
		LongAdder count = new LongAdder();
		add(new Reading(name, description, tags, true, count::sum));
		return count;
	}

	/**
	 * Adds a gauge in the place of any with that name and those tags, and returns what
	 * removes it.
	 */
	public Runnable gauge(String name, String description, Map<String, String> tags, DoubleSupplier value) {
		Reading reading = new Reading(name, description, tags, false, value);
		add(reading);
		return () -> remove(reading);
	}

	/** Tells the listener of the readings that there are, and of each change. */
	public synchronized void listen(Listener listener) {
		this.listeners.add(listener);
		this.present.values().forEach(listener::added);
	}

	private synchronized void add(Reading reading) {
		Optional.ofNullable(this.present.get(reading.key())).ifPresent(this::remove);
		this.present.put(reading.key(), reading);
		this.listeners.forEach(listener -> listener.added(reading));
	}

	private synchronized void remove(Reading reading) {
		if (this.present.remove(reading.key(), reading)) {
			this.listeners.forEach(listener -> listener.removed(reading));
		}
	}

	/**
	 * One figure.
	 *
	 * @param name the meter's name
	 * @param description what it measures
	 * @param tags the meter's tags
	 * @param counter whether it only rises
	 * @param value gives its present value
	 */
	public record Reading(String name, String description, Map<String, String> tags, boolean counter,
			DoubleSupplier value) {

		private List<Object> key() {
			return List.of(this.name, this.tags);
		}

	}

	/** Hears as readings come and go. */
	public interface Listener {

		void added(Reading reading);

		void removed(Reading reading);

	}

}
