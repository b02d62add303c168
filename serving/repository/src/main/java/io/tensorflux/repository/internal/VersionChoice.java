package io.tensorflux.repository.internal;

import java.util.Comparator;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.LongPredicate;

import org.jspecify.annotations.Nullable;

import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.repository.spi.Rollout;

/**
 * One decision of which versions of a model are served. It reads no file and no clock,
 * and learns from a {@link Supply} whether a version that it wants can be had.
 * <p>
 * It walks the versions from the highest down, so that an older one is asked for only if
 * a newer one fails. Nothing retires while a wanted version is in its quiet period, while
 * folders are still coming and going, or if nothing would be left.
 */
final class VersionChoice {

	/** The versions that were asked for, whether or not they can be had. */
	final Set<Long> wanted = new HashSet<>();

	/** The wanted versions that are in their quiet period. */
	final Set<Long> waiting = new HashSet<>();

	private final SortedMap<Long, AdmittedVersion> chosen = new TreeMap<>(Comparator.reverseOrder());

	/** The chosen versions that only a call that names them can reach. */
	private final Set<Long> aside = new HashSet<>();

	private final ModelOptions options;

	private final Rollout rollout;

	private final LongPredicate pinned;

	/**
	 * Whether to wait for the newest version if it is still in its quiet period, rather
	 * than serve an older one for a moment. That is so at start-up.
	 */
	private final boolean awaitsNewest;

	VersionChoice(ModelOptions options, Rollout rollout, LongPredicate pinned, boolean awaitsNewest) {
		this.options = options;
		this.rollout = rollout;
		this.pinned = pinned;
		this.awaitsNewest = awaitsNewest;
	}

	/**
	 * Returns the next routing, or nothing if that depends on a load that is under way.
	 * @param listed the versions that the source holds, the highest first
	 * @param listingSettled whether a version that is not listed may be taken as deleted
	 */
	Optional<Routing> decide(Routing present, Set<Long> listed, boolean listingSettled, Supply supply) {
		AdmittedVersion candidate = null;
		int places = this.options.latest();
		for (long version : listed) {
			boolean configured = this.options.versions().contains(version)
					|| this.options.weights(this.options.labels()).containsKey(version);
			boolean latest = places > 0 && (configured || this.rollout.isApproved(version));
			boolean named = configured || this.options.labels().containsValue(version) || this.pinned.test(version);
			boolean highest = !hasLive();
			boolean onTrial = places > 0 && !latest && highest && candidate == null
					&& this.rollout.rejection(version).isEmpty();
			if (!latest && !named && !onTrial) {
				continue;
			}
			this.wanted.add(version);
			Availability found = supply.obtain(version, highest && (latest || configured || onTrial));
			if (found.loading()) {
				return Optional.empty();
			}
			if (found.waiting()) {
				this.waiting.add(version);
			}
			candidate = onTrial ? found.admitted() : candidate;
			if ((latest || named) && found.admitted() != null) {
				this.chosen.put(version, found.admitted());
			}
			if (named && !latest && !configured) {
				this.aside.add(version);
			}
			if (latest && (found.admitted() != null || (this.awaitsNewest && found.waiting()))) {
				places--;
			}
		}
		keepWhatMayNotRetire(present, listed, listingSettled);
		return Optional.of(present.next(this.chosen, this.aside, candidate, this.options));
	}

	/** Tells whether a version that would be served before that one is about to load. */
	boolean awaitsAnotherThan(long candidate) {
		return this.waiting.stream().anyMatch(version -> version < candidate || this.awaitsNewest);
	}

	private boolean hasLive() {
		return !this.aside.containsAll(this.chosen.keySet());
	}

	private void keepWhatMayNotRetire(Routing present, Set<Long> listed, boolean listingSettled) {
		boolean steady = hasLive() && this.waiting.isEmpty();
		present.versions().forEach((version, served) -> {
			boolean removed = !listed.contains(version);
			boolean tooSoon = !steady || (removed && !listingSettled);
			boolean kept = (tooSoon || (removed && this.pinned.test(version)))
					&& this.chosen.putIfAbsent(version, served) == null;
			if (kept && (!tooSoon || present.aside().contains(version))) {
				this.aside.add(version);
			}
		});
	}

	/** Where the versions come from. */
	@FunctionalInterface
	interface Supply {

		/** The highest version is the one that would get the calls that name none. */
		Availability obtain(long version, boolean highest);

	}

	/**
	 * Whether a wanted version can be had.
	 *
	 * @param admitted what can answer for it, if anything can
	 * @param loading whether its first load is under way
	 * @param waiting whether its files are in their quiet period
	 */
	record Availability(@Nullable AdmittedVersion admitted, boolean loading, boolean waiting) {
	}

}
