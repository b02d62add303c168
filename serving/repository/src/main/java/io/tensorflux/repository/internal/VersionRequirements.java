package io.tensorflux.repository.internal;

import java.lang.ref.WeakReference;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ModelVersion;
import io.tensorflux.TfException;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.spi.VersionSource;

/**
 * What typed clients and traced functions need of the versions of one model. A function
 * is added while it is being traced, so nothing here blocks.
 */
final class VersionRequirements {

	private final List<Requirement> all = new CopyOnWriteArrayList<>();

	/** Adds a client's check, in place of an earlier one with an equal key. */
	Requirement add(Object key, VersionSelector selector, Consumer<ModelVersion> check) {
		find(key, selector).ifPresent(this::remove);
		return keep(() -> key, selector, check);
	}

	/** Adds a function's check, until the function is garbage. */
	void addWeakly(VersionSource.Check check, VersionSelector selector, VersionSource source) {
		WeakReference<VersionSource.Check> weak = new WeakReference<>(check);
		keep(weak::get, selector,
				version -> Optional.ofNullable(weak.get()).ifPresent(alive -> alive.check(source, version)));
	}

	Optional<Requirement> find(Object key, VersionSelector selector) {
		return this.all.stream()
			.filter(known -> key.equals(known.key.get()) && selector.equals(known.selector))
			.findFirst();
	}

	void remove(Requirement requirement) {
		this.all.removeIf(known -> known.key.equals(requirement.key));
	}

	/**
	 * Returns why a version does not fit the callers that would reach it.
	 * @param highest whether it would get the calls that name no version
	 */
	List<TfException> misfits(ModelVersion version, boolean highest, ModelOptions options) {
		return alive().filter(known -> known.reaches(version.version(), highest, options))
			.flatMap(known -> known.misfit(version).stream())
			.toList();
	}

	/** Tells whether a caller names that version, and so has nothing without it. */
	boolean pins(long version, ModelOptions options) {
		return alive().anyMatch(
				known -> !known.selector.equals(VersionSelector.DEFAULT) && known.reaches(version, false, options));
	}

	private Requirement keep(Supplier<@Nullable Object> key, VersionSelector selector, Consumer<ModelVersion> check) {
		Requirement added = new Requirement(key, selector, check, Collections.synchronizedMap(new WeakHashMap<>()));
		this.all.add(added);
		return added;
	}

	private Stream<Requirement> alive() {
		this.all.removeIf(known -> known.key.get() == null);
		return this.all.stream();
	}

	/** One caller's check. It runs once for each version, as it may trace a function. */
	record Requirement(Supplier<@Nullable Object> key, VersionSelector selector, Consumer<ModelVersion> check,
			Map<ModelVersion, Optional<TfException>> outcomes) {

		Optional<TfException> misfit(ModelVersion version) {
			if (!this.outcomes.containsKey(version)) {
				try {
					this.check.accept(version);
					this.outcomes.put(version, Optional.empty());
				}
				catch (TfException unfit) {
					this.outcomes.put(version, Optional.of(unfit));
				}
			}
			return this.outcomes.getOrDefault(version, Optional.empty());
		}

		private boolean reaches(long version, boolean highest, ModelOptions options) {
			if (!this.selector.label().isEmpty()) {
				return Objects.equals(options.labels().get(this.selector.label()), version);
			}
			return (this.selector.version() >= 0) ? this.selector.version() == version
					: highest || options.weights(options.labels()).containsKey(version);
		}

	}

}
