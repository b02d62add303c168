package io.tensorflux.repository.internal;

import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.repository.spi.ModelSource;

/**
 * The loading side of one model: what its source holds, and the state of each version
 * that has been wanted. Only the steps of the model's manager may change it.
 */
final class VersionFolders {

	/** The source's versions, the highest first, or none if it has a fault. */
	SortedMap<Long, ModelSource.Version> listed = new TreeMap<>();

	/** Why the source could not be listed. Any thread may read it. */
	volatile @Nullable ModelLoadException fault;

	private final Map<Long, VersionFolder> folders = new HashMap<>();

	private final ServedModel model;

	private final VersionLoader loader;

	private final Runnable onLoadEnd;

	private long listedSince;

	VersionFolders(ServedModel model, VersionLoader loader, Runnable onLoadEnd) {
		this.model = model;
		this.loader = loader;
		this.onLoadEnd = onLoadEnd;
	}

	void list(ModelSource source) {
		Set<Long> earlier = this.listed.keySet();
		try {
			this.listed = source.versions();
			this.model.rollout.refresh(source, this.listed.lastKey());
			this.fault = null;
		}
		catch (ModelLoadException failure) {
			this.listed = new TreeMap<>();
			this.fault = failure;
		}
		Set<Long> found = this.listed.keySet();
		if (!found.equals(earlier)) {
			this.listedSince = this.loader.clock.nanoTime();
		}
		this.folders.forEach((version, folder) -> {
			if (!found.contains(version)) {
				folder.discardLoad();
			}
		});
		// Refusals outlast an outage, so that the same files are not tried again.
		this.folders.keySet().removeIf(version -> !found.isEmpty() && !found.contains(version));
	}

	/** Tells whether the same versions have been listed for the quiet period. */
	boolean isListingSettled() {
		return this.loader.isQuietSince(this.listedSince);
	}

	/** Says what is wrong with the source. One that never held a model has no fault. */
	Optional<String> describeFault(ModelSource source) {
		return Optional.ofNullable(this.fault)
			.filter(known -> this.model.isServing() || known.code() != StatusCode.NOT_FOUND)
			.map(TfException::getMessage)
			.or(source::fault)
			.or(() -> this.model.routing.versions()
				.keySet()
				.stream()
				.filter(version -> this.folders.containsKey(version) && get(version).files.model().isEmpty())
				.findFirst()
				.map(version -> "The folder of version " + version
						+ " is emptied or unreadable. Check its mount; to roll back, delete the folder itself."));
	}

	VersionFolder get(long version) {
		return this.folders.computeIfAbsent(version,
				key -> new VersionFolder(version, this.model, this.loader, this.onLoadEnd));
	}

	Optional<TfException> refusal(long version) {
		return Optional.ofNullable(this.folders.get(version)).map(folder -> folder.refusal);
	}

	Optional<String> remark(long version) {
		return Optional.ofNullable(this.folders.get(version)).flatMap(VersionFolder::remark);
	}

	/** Returns why versions are held back for the live one's sake, by their numbers. */
	NavigableMap<Long, Succession> held() {
		NavigableMap<Long, Succession> held = new TreeMap<>();
		this.folders.forEach((version, folder) -> Optional.ofNullable(folder.incumbency.holding)
			.ifPresent(objections -> held.put(version, objections)));
		return held;
	}

	void forEach(Consumer<VersionFolder> action) {
		this.folders.values().forEach(action);
	}

	void clear() {
		forEach(VersionFolder::discardLoad);
		this.folders.clear();
	}

}
