package io.tensorflux.repository.internal;

import java.util.Comparator;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

import org.jspecify.annotations.Nullable;

import io.tensorflux.repository.spi.AdmittedVersion;
import io.tensorflux.repository.spi.ModelOptions;

/**
 * One decision of which versions of a model are served. It asks the {@link VersionFolder}
 * of each version that it wants whether that can be had.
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

	private final ServedModel model;

	private final ModelOptions options;

	private final QuietCheck check;

	private final Set<Long> passedOver;

	VersionChoice(ServedModel model, ModelOptions options, QuietCheck check, Set<Long> passedOver) {
		this.passedOver = passedOver;
		this.model = model;
		this.options = options;
		this.check = check;
	}

	/** Returns the next routing, or null if that depends on a load that is under way. */
	@Nullable Routing decide(VersionFolders folders) {
		AdmittedVersion candidate = null;
		int places = this.options.latest();
		for (long version : folders.listed.keySet()) {
			if (this.passedOver.contains(version)) {
				continue;
			}
			boolean configured = this.options.versions().contains(version)
					|| this.options.weights(this.options.labels()).containsKey(version);
			boolean named = configured || this.options.labels().containsValue(version)
					|| this.model.requirements.pins(version, this.options);
			if (places > 0 || named) {
				this.model.rollout.found(version, () -> folders.get(version)
					.fingerprint(Objects.requireNonNull(folders.listed.get(version)), this.check));
			}
			boolean latest = places > 0 && (configured || this.model.rollout.isApproved(version));
			boolean highest = !hasLive();
			boolean onTrial = places > 0 && !latest && highest && candidate == null
					&& this.model.rollout.rejection(version).isEmpty();
			if (places > 0 && !latest && keepApproved(version)) {
				places--;
				named = false;
			}
			if (!latest && !named && !onTrial) {
				continue;
			}
			this.wanted.add(version);
			VersionFolder folder = folders.get(version);
			Wish wish = new Wish(highest && (latest || configured || onTrial), latest, named,
					configured || !this.options.compatibility().backward());
			AdmittedVersion found = folder.obtain(folders.listed, wish, this.options, this.check);
			if (folder.isLoading()) {
				return null;
			}
			if (folder.standsAside()) {
				latest = false;
				onTrial = false;
			}
			if (folder.waiting) {
				this.waiting.add(version);
			}
			candidate = (onTrial && found != null && isFrom(found, folder)) ? found : candidate;
			if ((latest || named) && found != null) {
				this.chosen.put(version, found);
			}
			if (named && !latest && !configured) {
				this.aside.add(version);
			}
			if (latest && (found != null || (awaitsNewest() && folder.waiting))) {
				places--;
			}
		}
		keepWhatMayNotRetire(this.model.routing, folders);
		return this.model.routing.next(this.chosen, this.aside, candidate, this.options);
	}

	/** Tells whether a version that would be served before that one is about to load. */
	boolean awaitsAnotherThan(long candidate) {
		return this.waiting.stream().anyMatch(version -> version < candidate || awaitsNewest());
	}

	/**
	 * At start-up, wait for the newest version if it is still in its quiet period, rather
	 * than serve an older one for a moment.
	 */
	private boolean awaitsNewest() {
		return this.check == QuietCheck.FILE_TIMES;
	}

	/**
	 * Keeps an approved version in its place, although other files were copied over its
	 * folder.
	 */
	private boolean keepApproved(long version) {
		AdmittedVersion served = this.model.routing.versions().get(version);
		boolean kept = served != null && this.model.rollout.isApproved(served);
		if (kept) {
			this.chosen.put(version, served);
		}
		return kept;
	}

	/**
	 * A verdict is on what a folder holds, so a candidate must be known to be just that.
	 */
	private static boolean isFrom(AdmittedVersion version, VersionFolder folder) {
		return !folder.fingerprint.isEmpty() && version.fingerprint().equals(folder.fingerprint);
	}

	private boolean hasLive() {
		return !this.aside.containsAll(this.chosen.keySet());
	}

	private void keepWhatMayNotRetire(Routing present, VersionFolders folders) {
		boolean steady = hasLive() && this.waiting.isEmpty();
		present.versions().forEach((version, served) -> {
			boolean removed = !folders.listed.containsKey(version);
			boolean tooSoon = !steady || (removed && this.check == QuietCheck.OBSERVED && !folders.isListingSettled());
			boolean kept = (tooSoon || (removed && this.model.requirements.pins(version, this.options)))
					&& this.chosen.putIfAbsent(version, served) == null;
			if (kept && (!tooSoon || present.aside().contains(version))) {
				this.aside.add(version);
			}
		});
	}

	/**
	 * What a version is wanted for.
	 *
	 * @param highest whether it would get the calls that name no version
	 * @param takesOver whether it is among the latest, and needs no trial
	 * @param named whether a number, a label or a caller names it
	 * @param mayChange whether the options give it calls whatever its signatures are
	 */
	record Wish(boolean highest, boolean takesOver, boolean named, boolean mayChange) {
	}

}
