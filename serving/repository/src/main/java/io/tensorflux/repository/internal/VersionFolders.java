package io.tensorflux.repository.internal;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.VersionStatus;
import io.tensorflux.repository.internal.VersionChoice.Availability;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.support.Gate;

/**
 * The loading side of one model: what its source holds, and the state of each version
 * that has been wanted. Only the steps of the model's manager may change it.
 */
final class VersionFolders {

	private final Map<Long, VersionFolder> folders = new HashMap<>();

	private final ServedModel model;

	private final VersionLoader loader;

	private final Runnable onLoadEnd;

	private SortedMap<Long, ModelSource.Version> listed = new TreeMap<>();

	private long listedSince;

	private volatile @Nullable ModelLoadException fault;

	VersionFolders(ServedModel model, VersionLoader loader, Runnable onLoadEnd) {
		this.model = model;
		this.loader = loader;
		this.onLoadEnd = onLoadEnd;
	}

	/** Returns the versions of a source, the highest first, or none if it has a fault. */
	Set<Long> list(ModelSource source) {
		Set<Long> earlier = this.listed.keySet();
		try {
			this.listed = source.versions();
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
		return found;
	}

	/** Tells whether the same versions have been listed for the quiet period. */
	boolean isListingSettled() {
		return this.loader.isQuietSince(this.listedSince);
	}

	/** Returns why the source could not be listed. Any thread may ask. */
	Optional<ModelLoadException> fault() {
		return Optional.ofNullable(this.fault);
	}

	/**
	 * Describes what is wrong with the source. One that never held a model has no fault.
	 */
	Optional<String> describeFault(ModelSource source) {
		return fault().filter(known -> this.model.isServing() || known.code() != StatusCode.NOT_FOUND)
			.map(TfException::getMessage)
			.or(source::fault)
			.or(() -> this.model.routing()
				.versions()
				.keySet()
				.stream()
				.filter(version -> this.folders.containsKey(version)
						&& this.folders.get(version).files().model().isEmpty())
				.findFirst()
				.map(version -> "The folder of version " + version
						+ " is emptied or unreadable. Check its mount; to roll back, delete the folder itself."));
	}

	Optional<TfException> refusal(long version) {
		return Optional.ofNullable(this.folders.get(version)).flatMap(VersionFolder::refusal);
	}

	void forEach(Consumer<VersionFolder> action) {
		this.folders.values().forEach(action);
	}

	void clear() {
		forEach(VersionFolder::discardLoad);
		this.folders.clear();

	}

	/**
	 * Looks at a listed version's files, and starts or collects its load if that is due.
	 */
	Availability obtain(long version, boolean highest, ModelOptions options, QuietCheck check) {
		ModelSource.Version source = Objects.requireNonNull(this.listed.get(version));
		VersionFolder folder = this.folders.computeIfAbsent(version, key -> new VersionFolder(this.loader));
		folder.look(source).ifPresent(result -> collect(folder, result, highest, options));
		AdmittedVersion served = this.model.routing().loaded().get(version);
		boolean due = folder.needsLoad(served);
		boolean waiting = due && folder.refusal().isEmpty() && !folder.isQuiet(check);
		if (due && !waiting) {
			folder.start(new VersionLoad(this.model.name(), version, source, options.admission(),
					loaded -> this.model.requirements.misfits(loaded, true, options), this.onLoadEnd));
			if (served == null && folder.isLoading()) {
				this.model.statuses.post(version, VersionStatus.State.LOADING, "it is being checked and warmed up",
						Optional.empty());
			}
		}
		if (folder.isLoading() || folder.admitted() != null) {
			return new Availability(folder.admitted(), folder.isLoading(), false);
		}
		boolean staysServed = served != null && !folder.disproves(served)
				&& fits(folder, served.model(), highest, options);
		return new Availability(staysServed ? served : null, false, waiting);
	}

	/** Lets go of the loads that the new routing has no use for. */
	void published(Routing next, Set<Long> wanted) {
		this.folders
			.forEach((version, folder) -> folder.published(next.loaded().get(version), wanted.contains(version)));
	}

	/** Admits or refuses a version whose load has ended. */
	private void collect(VersionFolder folder, VersionLoad.Result result, boolean highest, ModelOptions options) {
		LoadedVersion loaded = result.model();
		if (loaded == null) {
			folder.loadFailed(Objects.requireNonNull(result.failure()), Duration.ofNanos(result.nanos()));
		}
		else {
			lostSignature(loaded).ifPresent(folder::refuse);
			if (folder.hasLoad() && fits(folder, loaded, highest, options)) {
				folder.admit(new AdmittedVersion(loaded, folder.files(), result.detail(),
						new Gate(() -> this.loader.freeSoon(() -> free(loaded)))));
			}
		}
		this.loader.context.listener().loaded(this.model.name(), result.nanos(), folder.admitted() != null);
	}

	/** Refuses a version that does not fit the model's clients and functions. */
	private boolean fits(VersionFolder folder, LoadedVersion loaded, boolean highest, ModelOptions options) {
		List<TfException> misfits = this.model.requirements.misfits(loaded, highest, options);
		misfits.stream().findFirst().ifPresent(folder::refuse);
		return misfits.isEmpty();
	}

	/**
	 * A version may have a signature that cannot answer, but must not take the place of
	 * one in which that signature works. After a restart nothing is served yet, so an
	 * older folder is then assumed to answer the default signature.
	 */
	private Optional<ModelLoadException> lostSignature(LoadedVersion loaded) {
		Set<String> reliedOn = new HashSet<>();
		this.model.routing()
			.versions()
			.values()
			.forEach(served -> served.model().callable().forEach(function -> reliedOn.add(function.name())));
		if (!this.model.isServing() && this.listed.lastKey() < loaded.version()) {
			reliedOn.add(ModelVersion.DEFAULT_SIGNATURE);
		}
		return loaded.unusable()
			.keySet()
			.stream()
			.filter(reliedOn::contains)
			.findFirst()
			.map(signature -> Admission.unusable(loaded, signature,
					", which callers of an earlier version may rely on,"));
	}

	private void free(LoadedVersion retired) {
		retired.free();
		if (!this.model.routing().loaded().containsKey(retired.version())) {
			this.loader.context.listener().retired(this.model.name(), retired.version());
		}
	}

}
