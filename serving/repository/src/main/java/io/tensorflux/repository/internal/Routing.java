package io.tensorflux.repository.internal;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ClosedException;
import io.tensorflux.UnknownNameException;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.repository.spi.AdmittedVersion;
import io.tensorflux.repository.spi.FolderState;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.serving.spi.VersionSelector;

/**
 * The versions of a model that take traffic, at one moment.
 *
 * @param versions by number, the highest first
 * @param labels those whose version is served
 * @param weights the split among served versions
 * @param aside the versions that are kept only for callers that name them
 * @param candidate the version that a rollout is trying, which no call can name
 */
record Routing(SortedMap<Long, AdmittedVersion> versions, Map<String, Long> labels, Map<Long, Integer> weights,
		Set<Long> aside, @Nullable AdmittedVersion candidate) {

	static final Routing EMPTY = new Routing(new TreeMap<>(), Map.of(), Map.of(), Set.of(), null);

	/**
	 * Returns the routing for the chosen versions. A label whose new version is not
	 * served yet stays where it was, so its old version is added to them.
	 */
	Routing next(SortedMap<Long, AdmittedVersion> chosen, Set<Long> named, @Nullable AdmittedVersion onTrial,
			ModelOptions options) {
		Map<String, Long> present = new TreeMap<>();
		options.labels().forEach((label, wanted) -> {
			Long earlier = this.labels.get(label);
			if (chosen.containsKey(wanted)) {
				present.put(label, wanted);
			}
			else if (earlier != null && !earlier.equals(wanted)) {
				if (chosen.putIfAbsent(earlier, this.versions.get(earlier)) == null) {
					named.add(earlier);
				}
				present.put(label, earlier);
			}
		});
		Map<Long, Integer> shares = options.weights(present);
		shares.keySet().retainAll(chosen.keySet());
		shares.keySet().removeAll(named);
		return new Routing(chosen, present, shares, named, onTrial);
	}

	/** Returns all that is in memory, where one number may occur twice. */
	List<AdmittedVersion> all() {
		return Stream.concat(this.versions.values().stream(), Stream.ofNullable(this.candidate)).distinct().toList();
	}

	/**
	 * Returns what is loaded for a folder. A candidate counts only while the folder holds
	 * its files.
	 */
	@Nullable AdmittedVersion loadedFor(long version, FolderState files) {
		return (this.candidate != null && this.candidate.number() == version
				&& this.candidate.files().model().equals(files.model())) ? this.candidate : this.versions.get(version);
	}

	/** Returns the versions that are served, and the candidate. */
	Map<Long, AdmittedVersion> loaded() {
		Map<Long, AdmittedVersion> all = new TreeMap<>(this.versions);
		if (this.candidate != null) {
			all.put(this.candidate.number(), this.candidate);
		}
		return all;
	}

	/** Returns the highest version that takes calls that name none. */
	Optional<AdmittedVersion> live() {
		return this.versions.values().stream().filter(served -> !this.aside.contains(served.number())).findFirst();
	}

	AdmittedVersion pick(String model, VersionSelector selector) {
		if (this.versions.isEmpty()) {
			throw new ClosedException("The model '" + model + "' has been unloaded.", "Load it again.");
		}
		Long version = selector.label().isEmpty()
				? Long.valueOf((selector.version() >= 0) ? selector.version() : draw(model))
				: this.labels.get(selector.label());
		if (version == null) {
			throw new UnknownNameException(
					"The model '%s' is serving no label '%s'.".formatted(model, ErrorText.shorten(selector.label())),
					this.labels.keySet());
		}
		AdmittedVersion picked = this.versions.get(version);
		if (picked == null) {
			throw noVersion(model, version);
		}
		return picked;
	}

	UnknownNameException noVersion(String model, long version) {
		return new UnknownNameException("The model '%s' is not serving a version %s.".formatted(model, version),
				this.versions.keySet());
	}

	/** Returns each version that the selector can lead to. */
	List<AdmittedVersion> reach(String model, VersionSelector selector) {
		return (selector.equals(VersionSelector.DEFAULT) && !this.weights.isEmpty())
				? this.weights.keySet().stream().map(version -> pick(model, new VersionSelector(version, ""))).toList()
				: List.of(pick(model, selector));
	}

	/** Picks the version for a call that names none: by the split, or the live one. */
	private long draw(String model) {
		long total = 0;
		long drawn = this.aside.isEmpty() ? this.versions.firstKey() : live()
			.orElseThrow(() -> new UnknownNameException(
					"The model '" + model + "' serves only versions that a call must name.", this.versions.keySet()))
			.number();
		for (Map.Entry<Long, Integer> share : this.weights.entrySet()) {
			total += share.getValue();
			drawn = (ThreadLocalRandom.current().nextLong(total) < share.getValue()) ? share.getKey() : drawn;
		}
		return drawn;
	}

}
