package io.tensorflux.reactive;

import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;
import io.tensorflux.Tensors;

/**
 * Says what {@link TfOperators#inferKeyed} keeps for each key, and for how long. A key's
 * state is the outputs that are fed back, and a copy of each variable that the model's
 * signature changes.
 * <p>
 * The states themselves belong to a subscription, and each starts without any. Methods
 * that set something return a changed copy. It is safe to use from many threads.
 * <p>
 * A NaN in an answer is no failure, and is fed back. Under a split a stream keeps to one
 * version, and it never goes to a canary. A traced function counts as one version, so its
 * states outlast swaps of the models that it applies.
 */
public final class KeyedState {

	/** The output that each fed input gets its next value from. */
	final Map<String, String> outputsByInput;

	final Function<Object, @Nullable Tensors> first;

	final long maxKeys;

	final @Nullable Duration maxIdle;

	final boolean acrossVersions;

	/** What resets a key in each stream that is running. */
	final Set<Consumer<Object>> streams = ConcurrentHashMap.newKeySet();

	private KeyedState(Map<String, String> outputsByInput, Function<Object, @Nullable Tensors> first, long maxKeys,
			@Nullable Duration maxIdle, boolean acrossVersions) {
		this.outputsByInput = outputsByInput;
		this.first = first;
		this.maxKeys = maxKeys;
		this.maxIdle = maxIdle;
		this.acrossVersions = acrossVersions;
	}

	/**
	 * For a model that keeps all its state in variables, as a stateful LSTM does. Each
	 * row is then one call, though keys run in parallel. The stream fails if the
	 * signature changes a table, a queue, or variables of more than 4,194,304 elements in
	 * all, or if a traced function changes a variable. Make such state an input and an
	 * output.
	 */
	public static KeyedState variables() {
		return new KeyedState(Map.of(), key -> null, 1_000_000, null, false);
	}

	/** Passes an output of each row to an input of the same key's next row. */
	public static KeyedState feeding(String output, String input) {
		return variables().andFeeding(output, input);
	}

	/** Feeds back one more output. */
	public KeyedState andFeeding(String output, String input) {
		Map<String, String> fed = new TreeMap<>(this.outputsByInput);
		if (fed.put(input, output) != null) {
			throw new ConfigurationException("The input '" + input + "' is fed twice.", "Feed it from one output.");
		}
		return new KeyedState(fed, this.first, this.maxKeys, this.maxIdle, this.acrossVersions);
	}

	/**
	 * Gives the state of a key that has none. A fed input is named as in the signature,
	 * and needs no batch axis. A variable is named as in Python, such as {@code total:0}.
	 * What is left out starts as it would otherwise: an input from its default or else
	 * from zeros, and a variable from its saved value.
	 */
	public KeyedState startingWith(Tensors first) {
		return startingWith(key -> first);
	}

	/**
	 * As {@link #startingWith(Tensors)}, but asks for each key that has no state. The
	 * function may block, and may return null for the usual start. What it throws is that
	 * row's error.
	 * @param <K> the type of the stream's keys
	 */
	@SuppressWarnings("unchecked")
	public <K> KeyedState startingWith(Function<K, @Nullable Tensors> first) {
		return new KeyedState(this.outputsByInput, key -> first.apply((K) key), this.maxKeys, this.maxIdle,
				this.acrossVersions);
	}

	/**
	 * Sets how many keys a stream keeps beside those with rows under way; a million by
	 * default. It keeps fewer if they would fill a quarter of the heap. The keys that
	 * have rested longest lose their states.
	 */
	public KeyedState maxKeys(long count) {
		if (count < 1) {
			throw new ConfigurationException("maxKeys is " + count + ".", "Give at least 1.");
		}
		return new KeyedState(this.outputsByInput, this.first, count, this.maxIdle, this.acrossVersions);
	}

	/** Drops the state of a key that has had no row for that long; never by default. */
	public KeyedState maxIdle(Duration idle) {
		if (idle.isNegative() || idle.isZero()) {
			throw new ConfigurationException("maxIdle is " + idle + ".", "Give a positive time.");
		}
		return new KeyedState(this.outputsByInput, this.first, this.maxKeys, idle, this.acrossVersions);
	}

	/**
	 * Passes each state on to a new version of the model, if its types and shapes fit. By
	 * default each key starts again, since a state means nothing to other weights.
	 */
	public KeyedState acrossVersions() {
		return new KeyedState(this.outputsByInput, this.first, this.maxKeys, this.maxIdle, true);
	}

	/**
	 * Has a key start again, in each running stream that was given this very object. That
	 * holds from the next element that reaches the operator, so call it upstream to reset
	 * at an exact element. It never blocks.
	 */
	public void reset(Object key) {
		Objects.requireNonNull(key, "The key is null");
		this.streams.forEach(stream -> stream.accept(key));
	}

}
