package io.tensorflux.repository.internal;

import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.function.Predicate;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfException;
import io.tensorflux.VersionStatus;
import io.tensorflux.internal.support.Gate;
import io.tensorflux.repository.spi.AdmittedVersion;
import io.tensorflux.repository.spi.FolderState;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.spi.LoadedVersion;

/**
 * Takes the folder of one version from files to an admitted version or a refusal. It
 * waits until the files are quiet, starts their load, and collects its result.
 */
final class VersionFolder {

	FolderState files = new FolderState(Map.of(), Map.of(), Instant.MIN);

	@Nullable TfException refusal;

	/** Whether the last look found a load due, but the files in their quiet period. */
	boolean waiting;

	final Incumbency incumbency;

	private final long version;

	private final ServedModel model;

	private final VersionLoader loader;

	private final Runnable onLoadEnd;

	private long unchangedSince;

	/** Names what the files hold. It is empty until a rollout has asked. */
	String fingerprint = "";

	/** Whether to load it again, although it is served and its files are the same. */
	private boolean reloadWanted;

	private @Nullable VersionLoad load;

	/** What the load gave, until it is handed to the routing. */
	private @Nullable AdmittedVersion admitted;

	private @Nullable LoadRetry retry;

	/**
	 * Whether the refusal is for a caller's needs, and says nothing against the files.
	 */
	private boolean misfitsCaller;

	VersionFolder(long version, ServedModel model, VersionLoader loader, Runnable onLoadEnd) {
		this.version = version;
		this.model = model;
		this.incumbency = new Incumbency(version, model);
		this.loader = loader;
		this.onLoadEnd = onLoadEnd;
	}

	/**
	 * Looks at the files, and starts or collects their load if that is due.
	 * @return what can answer for this version, if anything can
	 */
	@Nullable AdmittedVersion obtain(SortedMap<Long, ModelSource.Version> listed, VersionChoice.Wish wish, ModelOptions options,
			QuietCheck check) {
		ModelSource.Version source = Objects.requireNonNull(listed.get(this.version));
		// The result is taken first, so that the files are compared after the load's end.
		VersionLoad.Result result = (this.load != null && this.admitted == null) ? this.load.result.get() : null;
		compareFiles(source.files().get());
		if (wish.takesOver() && this.model.routing.live().isEmpty()) {
			this.incumbency.sawWithoutLiveVersion(this.files);
		}
		if (this.refusal != null && this.incumbency.isLifted(wish)) {
			forgetRefusal();
		}
		if (result != null && this.load != null) {
			collect(this.load, result,
					loaded -> keepsSignatures(loaded, listed.lastKey()) && suits(loaded, wish, options));
		}
		AdmittedVersion served = this.model.routing.loadedFor(this.version, this.files);
		boolean due = this.load == null && needsLoad(served);
		this.waiting = due && this.refusal == null && !isQuiet(check);
		if (due && !this.waiting) {
			this.reloadWanted = false;
			// In a rollback, the live calls are what needs this version.
			boolean urgent = this.model.routing.live().filter(live -> live.number() > this.version).isPresent();
			this.load = this.loader.submit(new VersionLoad.Request(this.model.name(), this.version, source,
					options.admission(), urgent, loaded -> prepare(loaded, options), this.onLoadEnd));
			if (served == null && isLoading()) {
				this.model.statuses.post(this.version, VersionStatus.State.LOADING,
						"it is being checked and warmed up");
			}
		}
		if (isLoading() || this.admitted != null) {
			return this.admitted;
		}
		return (served != null && !disproves(served) && suits(served.model(), wish, options)) ? served : null;
	}

	/** Tells whether a failed load will be tried again. */
	boolean willRetry() {
		return this.retry != null;
	}

	/**
	 * Tells whether it may answer only those who name it, as it differs from the live
	 * one.
	 */
	boolean standsAside() {
		return this.refusal == null && this.incumbency.holding != null;
	}

	/** Returns what its status must say if it is served. */
	Optional<String> remark() {
		if (this.refusal != null) {
			return this.misfitsCaller
					? Optional.of("it answers as before, but does not fit a new caller. " + this.refusal.getMessage())
					: Optional.empty();
		}
		return Optional.ofNullable(this.incumbency.holding)
			.flatMap(Succession::change)
			.map(change -> "it answers only calls that name it. " + change.getMessage());
	}

	/**
	 * Names what the files hold, once they are quiet. They are read once for each change.
	 */
	Optional<String> fingerprint(ModelSource.Version source, QuietCheck check) {
		compareFiles(source.files().get());
		if (this.fingerprint.isEmpty() && (this.load != null || isQuiet(check))) {
			this.fingerprint = source.fingerprint().get().orElse("");
			// If they changed while they were read, this forgets the fingerprint again.
			compareFiles(source.files().get());
		}
		return Optional.of(this.fingerprint).filter(known -> !known.isEmpty());
	}

	/** Tells whether a first try is under way. Nothing waits for a retry. */
	boolean isLoading() {
		return this.load != null && this.admitted == null && this.refusal == null;
	}

	/** Hears the new routing, and frees a load that it has no use for. */
	void published(Routing next, Set<Long> wanted) {
		this.reloadWanted = false;
		if (this.incumbency.forgetAllBut(next.live())) {
			forgetRefusal();
		}
		if (this.admitted != null && this.admitted.equals(next.loaded().get(this.version))) {
			this.load = null;
			this.admitted = null;
		}
		else if (!wanted.contains(this.version) || this.admitted != null) {
			discardLoad();
		}
	}

	void forgetRefusal() {
		this.refusal = null;
		this.retry = null;
		this.misfitsCaller = false;
		this.incumbency.holding = null;
	}

	void startOver() {
		discardLoad();
		forgetRefusal();
	}

	void requestReload() {
		forgetRefusal();
		this.reloadWanted = true;
	}

	void discardLoad() {
		Optional.ofNullable(this.load).ifPresent(VersionLoad::discard);
		this.load = null;
		this.admitted = null;
	}

	private void compareFiles(FolderState now) {
		if (!now.model().equals(this.files.model())) {
			this.fingerprint = "";
			startOver();
		}
		this.unchangedSince = now.equals(this.files) ? this.unchangedSince : this.loader.clock.nanoTime();
		this.files = now;
	}

	private boolean isQuiet(QuietCheck check) {
		return check == QuietCheck.NONE || this.loader.isQuietSince(this.unchangedSince)
				|| (check == QuietCheck.FILE_TIMES
						&& this.files.changed().plus(this.loader.options.quietPeriod()).isBefore(Instant.now()));
	}

	private boolean needsLoad(@Nullable AdmittedVersion served) {
		return (this.refusal != null) ? this.retry != null && this.retry.isDue(this.loader)
				: this.reloadWanted || served == null || !served.files().model().equals(this.files.model());
	}

	/** Admits or refuses a load that has ended, and plans a retry if that may help. */
	private void collect(VersionLoad ended, VersionLoad.Result result, Predicate<LoadedVersion> acceptable) {
		LoadedVersion loaded = result.model();
		if (loaded == null) {
			Throwable failure = Objects.requireNonNull(result.failure());
			LoadRetry next = LoadRetry.mayPass(failure)
					? LoadRetry.after(this.retry, ended, result.nanos(), this.loader.clock.nanoTime()) : null;
			refuse(ended.explain(failure, (next != null) ? " It will be tried again." : ""));
			this.retry = next;
		}
		else if (acceptable.test(loaded)) {
			this.admitted = new AdmittedVersion(loaded, this.files, this.fingerprint, result.detail(),
					new Gate(() -> this.loader.freeSoon(() -> free(loaded))));
			this.refusal = null;
			this.retry = null;
		}
		this.loader.context.listener().loaded(this.model.name(), result.nanos(), this.admitted != null);
	}

	/**
	 * A version may have a signature that cannot answer, but is refused if it would take
	 * the place of one in which that signature works. After a restart nothing is served
	 * yet, so an older folder is then assumed to answer the default signature.
	 */
	private boolean keepsSignatures(LoadedVersion loaded, long oldestListed) {
		Set<String> reliedOn = new HashSet<>();
		for (AdmittedVersion served : this.model.routing.versions().values()) {
			served.model().callable().forEach(function -> reliedOn.add(function.name()));
		}
		if (!this.model.isServing() && oldestListed < loaded.version()) {
			reliedOn.add(ModelVersion.DEFAULT_SIGNATURE);
		}
		Optional<String> lost = loaded.unusable().keySet().stream().filter(reliedOn::contains).findFirst();
		lost.ifPresent(
				name -> refuse(Admission.unusable(loaded, name, ", which callers of an earlier version may rely on,")));
		return lost.isEmpty();
	}

	/** Runs the checks that take time on the loading thread. Their outcomes are kept. */
	private void prepare(LoadedVersion loaded, ModelOptions options) {
		this.model.requirements.misfits(loaded, true, options);
		this.incumbency.prepare(loaded);
	}

	/** Refuses a version that would break known callers, or those of the live version. */
	private boolean suits(LoadedVersion loaded, VersionChoice.Wish wish, ModelOptions options) {
		Succession objections = this.incumbency.objections(loaded, this.files).orElse(null);
		TfException reason = (objections != null) ? this.incumbency.refusal(objections, wish).orElse(null) : null;
		boolean aside = objections != null && reason == null && !wish.mayChange();
		if (!fits(loaded, wish.highest() && !aside, options)) {
			return false;
		}
		if (reason != null) {
			refuse(reason);
		}
		// Files that were copied over a served version may still be held back.
		if (reason != null || this.refusal == null || !isServed(loaded)) {
			this.incumbency.holding = (reason != null || aside) ? objections : null;
		}
		return reason == null;
	}

	private boolean isServed(LoadedVersion loaded) {
		return this.model.routing.versions().values().stream().anyMatch(served -> served.model().equals(loaded));
	}

	/** Refuses a version that does not fit the model's clients and functions. */
	private boolean fits(LoadedVersion loaded, boolean highest, ModelOptions options) {
		List<TfException> misfits = this.model.requirements.misfits(loaded, highest, options);
		misfits.stream().findFirst().ifPresent(this::refuse);
		this.misfitsCaller |= !misfits.isEmpty() && isServed(loaded);
		return misfits.isEmpty();
	}

	/** Refuses the version until its files change. */
	private void refuse(TfException reason) {
		startOver();
		this.refusal = (reason instanceof ModelLoadException) ? reason
				: new ModelLoadException(reason.code(), reason.problem(), reason.fix(), reason);
	}

	/** Tells whether samples that came late have shown the served version wrong. */
	private boolean disproves(AdmittedVersion served) {
		return this.refusal != null && this.refusal.code() == Admission.WRONG_ANSWERS
				&& withoutSamples(served.files()).equals(withoutSamples(this.files));
	}

	private void free(LoadedVersion retired) {
		retired.free();
		if (!this.model.routing.loaded().containsKey(retired.version())) {
			this.loader.context.listener().retired(this.model.name(), retired.version());
		}
	}

	private static Map<String, Object> withoutSamples(FolderState state) {
		Map<String, Object> rest = new HashMap<>(state.model());
		rest.keySet().removeIf(name -> name.contains("assets.extra"));
		return rest;
	}

}
